import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

import wholeword
from tests.tiny import TRAINING_TEXT, tiny_network
from wholeword.counts.ngrams import LARGEST_SCALE
from wholeword.inference.crf import true_log_prob
from wholeword.inference.dynamic_vocabulary import Query
from wholeword.inference.state import contexts_along
from wholeword.scoring.bits import token_bits
from wholeword.settings import Settings
from wholeword.text.tokenizer import tokenize
from wholeword.training.batches import Batch, Passages, batches
from wholeword.training.corpus import PARTS, Corpus, load_corpus
from wholeword.training.cpu_ops import CpuOps
from wholeword.training.optimizer import Optimizer, rate_factor
from wholeword.training.recipe import Recipe, sized_for
from wholeword.training.stages import Budget
from wholeword.training.streams import Streams
from wholeword.training.torch_ops import TorchOps
from wholeword.training.trainer import Trainer

CPU = torch.device("cpu")
VARIANTS = [
    {"method": "baseline"},
    *({"without": [part]} for part in ("lexicon", "recent", "counts", "crf")),
    {"scorer": "mean-prob"},
    *(
        {"method": "crf", "scorer": scorer, "normaliser": normaliser, "beam": 2}
        for scorer in ("hidden", "mean-score", "mean-prob", "mean-logprob")
        for normaliser in ("beam", "tail")
    ),
]


def trainer_for(text, crf_floor=Settings.crf_floor, **options):
    corpus = load_corpus([[text]])
    return Trainer(corpus, *sized_for(len(corpus.ids), Settings(crf_floor=crf_floor)), seed=0, device=CPU, **options)


@pytest.mark.parametrize("options", VARIANTS, ids=str)
def test_every_variant_trains_and_goes_through_every_call(options, text, tmp_path):
    wholeword.train(texts=text[:5000], epochs=3, device="cpu", **options).save(tmp_path / "m.ww")
    model = wholeword.load(tmp_path / "m.ww")
    result = model.evaluate("See you tomorrow, Anna!\n")
    assert len(model.predict("See you ")) == len(model.predict("See you t")) == 3
    assert model.generate("See", words=3, seed=0).startswith("See")
    if options.get("normaliser") == "beam":
        assert result["bits_per_char"] is None
        with pytest.raises(wholeword.WholewordError, match="no bits"):
            model.score("See")
    else:
        assert result["bits_per_char"] < 4


def test_the_same_seed_and_epochs_give_the_same_file(text, tmp_path):
    def trained(seed):
        wholeword.train(texts=text[:4000], epochs=2, seed=seed, device="cpu").save(tmp_path / "m.ww")
        return (tmp_path / "m.ww").read_bytes()

    assert trained(1) == trained(1) != trained(2)


def test_training_learns_and_ends_with_the_crf(model, unseen_text):
    assert model.evaluate(unseen_text, max_words=1)["bits_per_char"] < 1.2
    assert np.abs(model.network.weights["crf.output"]).max() > 0


def test_the_crf_at_every_step_saves_bits(text, unseen_text):
    """The network is kept slow, since it would learn all there is in this text."""
    corpus, tokens = load_corpus([[text]]), tokenize(unseen_text)
    settings, recipe = sized_for(len(corpus.ids), Settings())
    network = Trainer(corpus, settings, replace(recipe, rate=1e-3, soap_rate=2e-3), 0, CPU).run(epochs=1.5)
    without = replace(network, settings=replace(network.settings, without=("crf",)))
    assert sum(token_bits(network, tokens)) < 0.99 * sum(token_bits(without, tokens))


def test_a_beams_crf_leaves_the_bits_alone_and_lowers_its_own_loss(model, text, unseen_text):
    trainer = trainer_for(text, crf_floor=0)
    before = trainer.fit_base(Budget(steps=20), stop_early=False)
    after = trainer.fit_crf(before, Budget(steps=30))
    assert all(np.array_equal(before[name], after[name]) for name in before if not name.startswith("crf."))

    def loss(weights):
        network, tokens = trainer.finished(weights), tokenize(unseen_text)
        pairs = zip(list(contexts_along(network, tokens)), tokens, strict=True)
        return -sum(true_log_prob(network, Query(c, token[:2]), token) for c, token in pairs if len(token) > 3)

    assert loss(after) < loss(before)


@pytest.mark.parametrize(("floor", "fewest", "most"), [(0, 3, 8), (Settings.crf_floor, 25, 80)])
def test_the_deadline_bounds_training_and_the_crf_gets_its_share(text, floor, fewest, most):
    ticks, stages = itertools.count(), []
    trainer = trainer_for(
        text * 3, floor, clock=lambda: next(ticks), report=lambda progress: stages.append(progress.stage)
    )
    trainer.run(deadline=150)
    assert 140 < next(ticks) <= 155
    assert stages == sorted(stages, reverse=True)
    assert fewest <= stages.count("crf") <= most  # a tick each


def test_training_cools_and_stops_when_validation_does_and_keeps_the_best(text, monkeypatch):
    factors = []
    monkeypatch.setattr(
        "wholeword.training.optimizer.rate_factor", lambda p: factors.append(rate_factor(p)) or factors[-1]
    )
    corpus = load_corpus([[text[:2500]]], [["Zebras quiz my jovial fox; nothing here is like that text.\n"]])
    trainer = Trainer(corpus, *sized_for(len(corpus.ids), Settings()), seed=0, device=CPU)
    network = trainer.finished(trainer.fit_base(Budget(steps=300), stop_early=True))
    valid = "".join(corpus.valid[0])
    assert trainer.steps < 300
    assert factors[-1] < 0.1
    bits = wholeword.Model(network, {}).evaluate(valid, max_words=1)["bits_per_char"]
    assert bits == pytest.approx(trainer.valid_bits, rel=1e-3)


def test_held_out_text_is_not_trained_on_but_its_words_are_kept(model, text):
    corpus = load_corpus([[text]])
    assert len(corpus.held_out) > 100
    assert (
        Counter(corpus.counts()) + Counter(corpus.words[i] for i in corpus.held_out)
        == Counter(tokenize(text))
        == model.network.vocabulary.counts
    )


def test_the_corpus_does_not_depend_on_its_blocks(text, monkeypatch):
    monkeypatch.setattr("wholeword.training.corpus._BLOCK", 37)
    corpus, expected = load_corpus([[text]]), text
    for passage in corpus.valid:
        expected = expected.replace("".join(passage), "")
    assert "".join(corpus.words[i] for i in corpus.ids) == expected
    assert corpus.counts(with_held_out=True) == Counter(tokenize(text))


def test_the_sizes_for_a_gpu_train_on_any_device(text):
    settings, recipe = sized_for(10**8, Settings(), on_gpu=True)
    assert recipe.streams * (settings.memory + 2 * recipe.passage) < 2**22 - settings.memory  # the memory's places
    trainer = Trainer(load_corpus([[text]]), settings, replace(recipe, streams=2), 0, CPU)
    assert trainer.run(epochs=0.1).weights["reader.hidden"].shape == (2048, 512)


def test_sizes_grow_with_the_text_and_the_time():
    usual, longer, larger = (sized_for(n, Settings(), minutes=m) for n, m in ((10**6, 5), (10**6, 60), (10**9, 5)))
    assert longer[0].speller_width > usual[0].speller_width == larger[0].speller_width
    assert longer[1].lexicon_size > usual[1].lexicon_size
    assert (usual[1].ngram_scale, larger[1].ngram_scale) == (1, LARGEST_SCALE)


def test_counts_leave_out_the_part_being_read(text):
    corpus = load_corpus([[text]])
    parts = corpus.parts_of(np.arange(len(corpus.ids)))
    for part in range(PARTS):
        expected = np.bincount(corpus.ids[parts != part], minlength=len(corpus.words))
        np.testing.assert_array_equal(corpus.counts_without_each_part()[part], expected)


def test_the_training_loss_is_the_scored_probability_less_the_speller_on_lexicon_words():
    network = tiny_network(window=6, memory=9)
    words, weights = network.vocabulary.words, {name: torch.tensor(w) for name, w in network.weights.items()}
    twin = replace(network, weights=weights, ops=CpuOps(CPU))
    ids = network.vocabulary.ids_of(["\n", *TRAINING_TEXT[:12], "\n", *TRAINING_TEXT[:-13:-1]]).reshape(2, 13)
    passages = Passages(ids, np.zeros((2, 12), int), [ids[0, :0]] * 2)
    streams = Streams(twin, passages)
    read = [streams.read(twin, Batch(passages, span)) for span in np.arange(12).reshape(3, 4)]
    trained = np.hstack([batch.log_probs(twin, 0, 8).reshape(2, 4) for batch in read])

    for stream in range(2):
        tokens = [words[i] for i in ids[stream, 1:]]
        contexts = list(contexts_along(network, tokens))
        scored = [true_log_prob(network, Query(c), token) for c, token in zip(contexts, tokens, strict=True)]
        for place, (token, context) in enumerate(zip(tokens, contexts, strict=True)):
            known = context.known_share(token)
            expected = np.log(known) if token in network.vocabulary.lexicon else scored[place]
            assert trained[stream, place] == pytest.approx(expected, abs=1e-4)


def test_workers_read_different_passages_and_remember_only_what_came_before():
    corpus = Corpus(list(map(str, range(4096))), np.arange(4096), [], np.arange(0))
    workers = [next(batches(corpus, Recipe(streams=4), 300, 0, worker)).passages for worker in range(2)]
    assert sorted(np.concatenate([worker.ids[:, 1:] for worker in workers], axis=None)) == list(range(4096))
    pairs = [pair for worker in workers for pair in zip(worker.histories, worker.ids[:, 1], strict=True)]
    assert all(list(history) == list(range(first - len(history), first)) for history, first in pairs)
    assert 0 < max(len(history) for history, _ in pairs) <= 300


def test_two_workers_give_the_same_weights_on_one_thread_or_two(text):
    def trained(threads):
        torch.set_num_threads(threads)
        corpus = load_corpus([[text]])
        settings, recipe = sized_for(len(corpus.ids), Settings())
        weights = Trainer(corpus, settings, replace(recipe, workers=2), 0, CPU).run(epochs=0.5).weights
        assert torch.get_num_threads() == threads
        return weights

    two, one = trained(2), trained(1)
    assert all(np.array_equal(one[name], two[name]) for name in one)


def test_soap_fits_correlated_inputs_sooner_than_plain_adam():
    rng = np.random.default_rng(0)
    mixing = np.linalg.qr(rng.normal(size=(8, 8)))[0] * np.logspace(0, -2, 8)[:, None]
    inputs = torch.tensor(rng.normal(size=(64, 8)) @ mixing, dtype=torch.float32)
    targets = inputs @ torch.tensor(rng.normal(size=(8, 20)), dtype=torch.float32)

    def final_loss(soap):
        optimizer = Optimizer(TorchOps(CPU), {"w": np.zeros((8, 20), np.float32)}, ["w"], 0.1, 0.0, soap=soap)
        for step in range(100):
            loss = (inputs @ optimizer.weights["w"] - targets).square().mean()
            optimizer.step([optimizer.gradients(loss)], step / 100)
        return loss.item()

    assert final_loss({"w": 0.1}) < final_loss(None) / 3


def test_adapting_learns_a_new_text_and_keeps_the_old(model, unseen_text):
    def bits(model, text):
        return model.evaluate(text, max_words=1)["bits_per_char"]

    own = "".join(f"Dear {name}, the cat hums.\n" for name in ("Anna", "Tomas", "Renée") * 20)
    adapted, alone = (wholeword.train(texts=own, epochs=4, start_from=base) for base in (model, None))
    later = "Dear Žofie, the dog hums.\n" + unseen_text[:60]
    assert bits(adapted, later) < min(bits(model, later), bits(alone, later))
    assert bits(adapted, unseen_text) < bits(alone, unseen_text) / 2
    with pytest.raises(wholeword.WholewordError, match="never saw"):
        wholeword.train(texts="你好，世界。", start_from=model)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_training_on_a_gpu(text, unseen_text):
    model = wholeword.train(texts=text, epochs=4, device="cuda")
    assert model.evaluate(unseen_text, max_words=1)["bits_per_char"] < 1.2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_word_list_trains_on_cuda(text, tmp_path):
    (tmp_path / "words").write_text("".join(f"word{number}x\t{number}\n" for number in range(1, 10_001)))
    model = wholeword.train(texts=text, words=tmp_path / "words", epochs=4, device="cuda")
    assert model.predict("See you t")[0].word == "tomorrow"
    assert model.predict("See word1234", known_only=True)[0].word == "word1234x"
