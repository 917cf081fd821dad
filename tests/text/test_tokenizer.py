from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wholeword.counts.prefixes import ENDINGS, PrefixCounts, context_keys, spelled_out
from wholeword.text.alphabet import Alphabet, Cursor
from wholeword.text.tokenizer import MAX_LETTERS, fold, normalise, split_typed, stream_units, tokenize, units_of

TRICKY = st.lists(
    st.sampled_from([*"aB1'’ .\n\r\t\u0301e好กั😀\u200d=\u0338\u1100\u1161", "x" * 28, "\u0301" * 29])
).map("".join)
ANY_TEXT = st.text(st.characters()) | TRICKY
ALPHABET = Alphabet(" \n'’aAbBx.\u0301好")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I haven't,  'said'\n", ["I", " haven't", ",", " ", " '", "said", "'", "\n"]),
        ("the 18th 3.5", ["the", " 18th", " 3", ".", "5"]),
        ("你好 abcกัน", ["你", "好", " abc", "กั", "น"]),
        ("हिन्दी 한국어", ["हिन्दी", " 한국어"]),
        (" " + "a" * 31, [" " + "a" * 30, "a"]),
    ],
)
def test_cutting(text, tokens):
    assert tokenize(text) == tokens


@given(ANY_TEXT)
def test_cutting_and_joining_lose_nothing(text):
    assert "".join(tokenize(text)) == text


@given(ANY_TEXT)
def test_every_token_has_a_spelling_that_the_mask_allows(text):
    for token in tokenize(text):
        spelling, cursor = ALPHABET.encode_word(token), Cursor.start(1)
        assert ALPHABET.decode(spelling) == token
        for symbol in spelling:
            assert ALPHABET.allowed[ALPHABET.rules(cursor)[0], symbol]
            cursor = ALPHABET.advance(cursor, np.array([symbol]))


@given(ANY_TEXT.filter(bool))
def test_spelling_many_words_at_once_matches_a_cursor(text):
    words, expected = tokenize(text), []
    for owner, word in enumerate(words):
        cursor = Cursor.start(1)
        for symbol in ALPHABET.encode_word(word):
            expected.append((owner, ALPHABET.folded[symbol], cursor.prefix_hash[0], cursor.ending[0] % 2**45))
            cursor = ALPHABET.advance(cursor, np.array([symbol]))
    assert list(zip(*spelled_out(ALPHABET, words), strict=True)) == expected


@given(st.lists(ANY_TEXT) | TRICKY.map(list))
def test_streaming_matches_cutting_the_whole(chunks):
    assert list(stream_units(chunks)) == units_of(normalise("".join(chunks)))


@given(ANY_TEXT)
def test_typed_text_is_split_without_loss(text):
    finished, prefix, word = split_typed(text)
    assert "".join(finished) + prefix == text
    assert text.endswith(word)
    assert word.endswith(prefix.removeprefix(" "))


@pytest.mark.parametrize(
    ("text", "prefix", "word"),
    [
        ("see you ", " ", ""),
        ("I haven'", " haven'", "haven'"),
        ("so,", "", ""),
        ("你好", "", ""),
        ("a" * MAX_LETTERS, "", "a" * MAX_LETTERS),
        ("a" * (MAX_LETTERS + 2), "aa", "a" * (MAX_LETTERS + 2)),
    ],
)
def test_the_last_token_is_provisional(text, prefix, word):
    assert split_typed(text)[1:] == (prefix, word)


@given(st.lists(st.from_regex(r" ?[aAb]{1,7}", fullmatch=True), min_size=1, unique=True), st.text("aAb", max_size=7))
def test_counts_match_counting_by_hand(words, prefix):
    weights = np.random.default_rng(0).integers(0, 4, (2, len(words))).astype(float)
    cursor = Cursor.start(2)
    for symbol in ALPHABET.encode(" " + prefix):
        cursor = ALPHABET.advance(cursor, np.array([symbol] * 2))
    counts, keys = PrefixCounts(ALPHABET, words, weights), context_keys(cursor.prefix_hash, cursor.ending)
    evidence = counts.evidence(keys, np.array([0, 1]))
    np.testing.assert_array_equal(counts.evidence(keys.repeat(20, 0), np.repeat([0, 1], 20))[::20], evidence)

    for table, reach in enumerate([100, *ENDINGS]):
        expected = np.zeros((2, ALPHABET.folded_size))
        for column, word in enumerate(words):
            for place, symbol in enumerate(ALPHABET.encode_word(word)):
                if fold(word[:place].strip())[-reach:] == fold(prefix)[-reach:]:
                    expected[:, ALPHABET.folded[symbol]] += weights[:, column]
        np.testing.assert_allclose(evidence[:, 2 * table], np.log1p(expected), atol=1e-5)
        np.testing.assert_array_equal(evidence[:, 2 * table + 1], expected > 0)


@given(ANY_TEXT, st.integers(1, 5))
def test_slices_of_a_large_chunk_cut_as_the_whole_does(text, size):
    with mock.patch("wholeword.text.tokenizer._SLICE", size):
        assert list(stream_units([text])) == units_of(normalise(text))
