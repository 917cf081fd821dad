from itertools import pairwise
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tiny import node_after
from wholeword.text.alphabet import END, ESCAPE_ASTRAL, ESCAPE_BASIC, FIRST_DIGIT, SPACE, Alphabet
from wholeword.text.tokenizer import MAX_LETTERS, TOKENIZER, normalise, split_typed, tokenize, units_of

TRICKY = st.lists(
    st.sampled_from([*"aB1'’ .\n\r\t\u0301e好กั😀\u200d=\u0338\u1100\u1161·\u200cא\"🇪🏽\ufe0f", "x" * 28, "\u0301" * 29])
).map("".join)
ANY_TEXT = st.text(st.characters()) | TRICKY
ALPHABET = Alphabet(" \n'’aAbBx.\u0301好·\u200c\u200d\"🇪🏽")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I haven't,  'said'\n", ["I", " haven't", ",", " ", " '", "said", "'", "\n"]),
        ("the 18th 3.5", ["the", " 18th", " 3", ".", "5"]),
        ("你好 abcกัน", ["你", "好", " abc", "กั", "น"]),
        ("हिन्दी 한국어", ["हिन्दी", " 한국어"]),
        ('instal·lació ·a ארה״ב צה"ל a"b', ["instal·lació", " ·", "a", " ארה״ב", ' צה"ל', " a", '"', "b"]),
        ("می\u200cخواهم ශ්\u200dරී", ["می\u200cخواهم", " ශ්\u200dරී"]),
        ("👍🏽🇨🇿🇫🇮 👨\u200d👩\u200d👧❤️😀", ["👍🏽", "🇨🇿", "🇫🇮", " 👨\u200d👩\u200d👧", "❤️", "😀"]),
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
        spelling = ALPHABET.encode_word(token)
        assert ALPHABET.decode(spelling) == token
        for place, symbol in enumerate(spelling):
            assert ALPHABET.allowed[node_after(ALPHABET, spelling[:place])["rule"][0], symbol]


@given(ANY_TEXT)
def test_spelling_many_words_at_once_matches_spelling_by_hand(text):
    def by_hand(character):
        if character in ALPHABET.characters:
            return [SPACE + ALPHABET.characters.index(character)]
        code = ord(character)
        escape, digits = (ESCAPE_BASIC, f"{code:04x}") if code < 0x10000 else (ESCAPE_ASTRAL, f"{code - 0x10000:05x}")
        return [escape, *(FIRST_DIGIT + int(digit, 16) for digit in digits)]

    expected = [[*(symbol for character in token for symbol in by_hand(character)), END] for token in tokenize(text)]
    symbols, starts, longest = ALPHABET.spell(tokenize(text))
    assert [symbols[first:end].tolist() for first, end in pairwise(starts)] == expected
    assert longest == max(map(len, expected), default=0)


@given(st.lists(ANY_TEXT) | TRICKY.map(list))
def test_streaming_matches_cutting_the_whole(chunks):
    assert list(TOKENIZER.stream_units(chunks)) == units_of(normalise("".join(chunks)))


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
        ("la instal·", " instal·", "instal·"),
        ("ไม", "ม", "ม"),
        ("你好", "", ""),
        ("a" * MAX_LETTERS, "", "a" * MAX_LETTERS),
        ("a" * (MAX_LETTERS + 2), "aa", "a" * (MAX_LETTERS + 2)),
    ],
)
def test_the_last_token_is_provisional(text, prefix, word):
    assert split_typed(text)[1:] == (prefix, word)


@given(ANY_TEXT, st.integers(1, 5))
def test_slices_of_a_large_chunk_cut_as_the_whole_does(text, size):
    with mock.patch("wholeword.text.tokenizer._SLICE", size):
        assert list(TOKENIZER.stream_units([text])) == units_of(normalise(text))
