"""From pieces to whole tokens."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
import torch
import transformers

import wholeword
from tests.pretrained.conftest import byte_level, save_pretrained, sentence_piece
from tests.tiny import ALL_TOKENS, context_after, tiny_network
from wholeword.inference.state import read, start_state
from wholeword.model import Model
from wholeword.text.tokenizer import tokenize


def attached(folder):
    return wholeword.train(start_from=Model(tiny_network(), {}), pretrained=folder).network


@pytest.fixture(scope="module")
def merging(tmp_path_factory):
    tokenizer = byte_level("ab ab a... b'a Ab..\n\nba a's  b.'" * 9, 22, [])
    return attached(save_pretrained(tmp_path_factory.mktemp("merging"), tokenizer))


@pytest.mark.parametrize("history", ["", "ab", "a.", "a..", "a b'", "a\n", "a "])
def test_tokens_share_no_more_than_all_the_probability(merging, history):
    context = context_after(merging, tokenize(history))
    tokens = [token for token in ALL_TOKENS if len(token) < 5]
    probs = np.exp(context.exact.words.log_probs(tokens))
    assert 0.3 < probs.sum() <= 1 + 1e-5
    assert (
        probs[[token.startswith(" ") for token in tokens]].sum() <= math.exp(context.exact.words.log_mass(" ")) + 1e-5
    )
    assert 0.2 < sum(own.total("") for own in context.exact.words.lists) <= 1 + 1e-5


@pytest.mark.parametrize("history", ["", "ab", "a."])
def test_the_joined_distribution_adds_up_to_one(merging, history):
    context = context_after(merging, tokenize(history))
    assert np.exp(context.log_terms("", [], is_exact=True)).sum() == pytest.approx(1, abs=1e-5)


def test_a_word_has_the_probability_of_all_the_texts_that_begin_with_it(tmp_path):
    """With one piece for each character, every text has one path, and so nothing is lost."""
    network = attached(save_pretrained(tmp_path, tokenizer := byte_level("A fox,\n ran", 0, list("bĠĊ."))))
    model, found = transformers.AutoModelForCausalLM.from_pretrained(tmp_path), Counter()
    before = [0, *tokenizer.encode("\nab").ids]
    endings = torch.tensor(list(itertools.product(range(tokenizer.get_vocab_size()), repeat=3)))
    ids = torch.cat([torch.tensor(before).expand(len(endings), -1), endings], 1)
    with torch.inference_mode():
        probs = model(ids).logits[:, -4:-1].softmax(-1).gather(2, endings[..., None]).prod(1)[:, 0]
    for ending, probability in zip(endings.tolist(), probs.tolist(), strict=True):
        tokens = tokenize("ab" + "".join(tokenizer.decode([piece]) or "\f" for piece in ending))
        if tokens[0] == "ab":
            found[tokens[1]] += probability
    words = [" a", " b", ".", " ,", "\n", " "]
    got = np.exp(context_after(network, ["ab"]).exact.words.log_probs(words))
    assert got == pytest.approx([found[word] / found.total() for word in words], rel=1e-3)


@pytest.mark.parametrize("kind", ["gpt2", "mistral"])
def test_alone_a_text_costs_what_the_pretrained_model_gives_its_pieces(kind, text, tmp_path):
    tokenizer = byte_level(text, 400) if kind == "gpt2" else sentence_piece(text)
    network = attached(save_pretrained(tmp_path, tokenizer, kind))
    sample, pieces = "See you tomorrow, Žofie!\nThe cat 東 walked.\n", network.pretrained.loaded.pieces
    ids = torch.tensor([[0, *pieces.encode("\n" + sample)]])
    assert pieces.spells(ids[0, 2:].tolist(), sample)
    with torch.inference_mode():
        log_probs = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)(ids).logits[0].log_softmax(-1)
    joined = next(read(network, start_state(network), tokens := tokenize(sample))).mixture(network)
    ours = sum(joined.theirs(place).log_probs([token])[0] for place, token in enumerate(tokens))
    assert ours == pytest.approx(float(log_probs[1:-1].gather(1, ids[0, 2:, None]).sum()), abs=1e-2)


@pytest.mark.parametrize("kind", ["gpt2", "mistral"])
def test_the_attention_cache_gives_what_reading_afresh_does(kind, model, text, unseen_text, tmp_path):
    """Through edits, and past the end of the window."""
    joined = wholeword.train(start_from=model, pretrained=save_pretrained(tmp_path, byte_level(text, 400), kind))
    session = joined.session(learning=False)
    for end in (10, 40, 38, 300, 310, 120, 20):
        got, expected = session.predict(unseen_text[:end], 5), joined.predict(unseen_text[:end], 5)
        assert [own.word for own in got] == [own.word for own in expected]
        assert [own.probability for own in got] == pytest.approx([own.probability for own in expected], rel=1e-3)


def test_one_step_serves_all_the_keys_of_a_word(joined, monkeypatch):
    transformer, steps = joined.network.pretrained.loaded.transformer, []
    session, step = joined.session(), transformer.step
    session.predict("See yo")
    monkeypatch.setattr(transformer, "step", lambda pieces, *more: steps.append(pieces) or step(pieces, *more))
    for end in range(9):
        session.predict("See you " + "tomorrow"[:end])
    assert steps == [tuple(joined.network.pretrained.loaded.pieces.encode(" you"))]
