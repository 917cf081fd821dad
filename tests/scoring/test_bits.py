import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from threadpoolctl import threadpool_info, threadpool_limits

from tests.text.test_tokenizer import ANY_TEXT
from wholeword.inference.crf import true_log_prob
from wholeword.inference.dynamic_vocabulary import Query
from wholeword.inference.state import CHUNK, advance, contexts_along, read, start_state
from wholeword.scoring.bits import token_bits
from wholeword.text.tokenizer import normalise, tokenize


def bits(rows):
    return [row.bits for row in rows]


@given(text=ANY_TEXT)
def test_any_string_gets_finite_bits_that_add_up(model, text):
    rows, normal = model.score(text), normalise(text)
    assert all(0 <= row.bits < math.inf and normal[row.start : row.end] == row.word for row in rows)
    assert sum(bits(rows)) == pytest.approx(sum(token_bits(model.network, tokenize(normal))))


def test_rows(model):
    rows = model.score("See  you, " + "o" * 100 + "'s\r\nAnna ")
    assert [row.word for row in rows] == ["See", "you", ",", "o" * 100 + "'s", "\n", "Anna", " "]
    assert [row.line for row in rows] == [1, 1, 1, 1, 1, 2, 2]
    assert rows[0].bits > 0.1


def test_bits_depend_on_no_later_text(model, unseen_text):
    whole = model.score(unseen_text)
    for count in (1, 2, 17, 100):
        start = model.score(unseen_text[: whole[count - 1].end] + " zebra zebra")
        assert bits(start[:count]) == pytest.approx(bits(whole[:count]), abs=1e-3)


@pytest.mark.parametrize("chunk", [1, 7, 33])
def test_bits_do_not_depend_on_the_chunk_size(short_memory_model, unseen_text, chunk):
    network, tokens = short_memory_model.network, tokenize(unseen_text)
    expected = list(token_bits(network, tokens))
    assert list(token_bits(network, tokens, chunk=chunk)) == pytest.approx(expected, abs=1e-3)


def test_bulk_scoring_matches_the_dynamic_vocabulary(short_memory_model, unseen_text):
    network, tokens = short_memory_model.network, tokenize(unseen_text * 2)
    queries = list(map(Query, contexts_along(network, tokens)))
    expected = [-true_log_prob(network, *pair) / math.log(2) for pair in zip(queries, tokens, strict=True)]
    assert list(token_bits(network, tokens)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("prefix", [" ", " t", "See", "zq"])
def test_bulk_masses_match_the_dynamic_vocabulary(short_memory_model, unseen_text, prefix):
    network, tokens = short_memory_model.network, tokenize(unseen_text)
    found = [
        chunk.mixture(network).log_masses(prefix) for chunk in read(network, start_state(network), tokens, size=50)
    ]
    expected = [np.logaddexp.reduce(context.log_terms(prefix, []))[0] for context in contexts_along(network, tokens)]
    np.testing.assert_allclose(np.concatenate(found), expected, atol=1e-3)


def test_a_phrase_and_a_spelling_are_remembered_past_the_recent_words(model, text):
    def cost(before):
        return sum(bits(model.score(before + text[:9500] + "\nThe zebra quokka")[-2:]))

    assert len(tokenize(text[:9500])) > 2 * model.network.settings.window
    assert cost("The zebra quokka.\n") < cost("") - 10


@pytest.mark.parametrize("threads", [2, 3])
def test_threads_change_neither_the_bits_nor_the_process(model, unseen_text, threads):
    tokens = tokenize(unseen_text)
    with threadpool_limits(1, "blas"):
        alone = list(token_bits(model.network, tokens, chunk=3))
    with threadpool_limits(threads, "blas"), ThreadPoolExecutor(2) as callers:
        limits = threadpool_info()
        for together in callers.map(lambda _: list(token_bits(model.network, tokens, chunk=3)), range(2)):
            assert together == pytest.approx(alone, abs=1e-4)
        assert threadpool_info() == limits


def test_by_line_scores_each_line_as_if_alone(model, unseen_text):
    text = unseen_text * 2 + "\n\nno line end"
    alone = [row for line in text.splitlines(keepends=True) for row in model.score(line)]
    assert bits(model.score(text, by_line=True, cache=True)) == pytest.approx(bits(alone), abs=1e-3)


def test_a_word_just_read_is_cheaper(model):
    first, second = (row.bits for row in model.score("The quokka saw the quokka.") if row.word == "quokka")
    assert second < first - 10


def test_scoring_streams(model):
    rows = model.score_stream(itertools.repeat("See you tomorrow.\n"))
    assert [row.word for row in itertools.islice(rows, 3)] == ["See", "you", "tomorrow"]


def test_states_are_bounded_and_share_their_past(short_memory_model, unseen_text):
    network = short_memory_model.network
    state = start_state(network)
    for token in tokenize(unseen_text):
        state = advance(network, state, [token])
        assert len(state.keys) <= 40
        assert len(state.cache.older.tokens) <= 70
        assert len(state.cache.newer.tokens) < CHUNK
    before = state.hidden.copy()
    left, right = advance(network, state, [" cat"]), advance(network, state, [" dog"])
    assert np.array_equal(state.hidden, before)
    assert left.cache.older is right.cache.older is state.cache.older
