"""One contract for the real kenlm and for ours, and then what is ours alone."""

import copy
import gzip
import math
import multiprocessing
import os
import pickle
from importlib import import_module

import pytest

import wholeword
from wholeword import kenlm as ours

ARPA = """
\\data\\
ngram 1=6
ngram 2=3

\\1-grams:
-3\t<unk>\t0
0\t<s>\t-0.3
-0.8\t</s>\t0
-0.9\tSee\t-0.2
-0.7\tyou\t-0.1
-1.1\ttomorrow,\t-0.4

\\2-grams:
-0.2\t<s> See
-0.1\tSee you
-0.3\tyou tomorrow,

\\end\\
"""
SENTENCE = "See you tomorrow, Quix-ley!"


def near(value):
    return pytest.approx(value, abs=1e-3)


@pytest.fixture(params=["kenlm", "wholeword.kenlm"])
def kenlm(request):
    return import_module(request.param) if "CI" in os.environ else pytest.importorskip(request.param)


@pytest.fixture
def lm(kenlm, model_path, tmp_path):
    (tmp_path / "model.arpa").write_text(ARPA, "utf-8")
    config = kenlm.Config()
    config.load_method, config.arpa_complain = kenlm.LoadMethod.LAZY, kenlm.ARPALoadComplain.NONE
    config.show_progress = False
    return kenlm.LanguageModel(str(model_path if kenlm is ours else tmp_path / "model.arpa"), config)


@pytest.mark.parametrize("bos", [True, False])
@pytest.mark.parametrize("eos", [True, False])
def test_every_way_to_score_agrees(kenlm, lm, bos, eos):
    rows, state, spare = list(lm.full_scores(SENTENCE, bos, eos)), kenlm.State(), kenlm.State()
    assert sum(row[0] for row in rows) == near(lm.score(SENTENCE, bos=bos, eos=eos))
    assert (lm.BeginSentenceWrite if bos else lm.NullContextWrite)(state) is None
    for place, (word, row) in enumerate(zip(SENTENCE.split() + ["</s>"] * eos, rows, strict=True)):
        before, full = copy.copy(state), lm.BaseFullScore(state, word, spare)
        assert type(row) is tuple
        assert row == (near(full.log_prob), full.ngram_length, full.oov)
        assert row[0] == near(lm.BaseScore(state, word, spare))
        assert row[0] <= 0
        assert 1 <= row[1] <= min(lm.order, place + 1 + bos)
        assert row[2] is (word not in lm)
        assert state == before
        state, spare = spare, state
    assert rows[1][1] >= 2


def test_sentences_are_cut_at_ascii_white_space(lm):
    assert lm.score(" See\t\n you\v\f\r") == lm.score(b"See you") == near(lm.score("See you </s>", eos=False))
    assert len(list(lm.full_scores("See\u00a0you\u3000now then"))) == 3
    assert [row[0] for row in lm.full_scores("")] == [near(lm.score(""))]
    assert lm.score("", eos=False) == 0
    assert lm.perplexity("See you") == pytest.approx(10 ** (-lm.score("See you") / 3))
    assert lm.score("See you") > lm.score("you See")
    assert "See" in lm
    assert "<unk>" not in lm


def test_states_are_values(kenlm, lm):
    start, one, same, other = (kenlm.State() for _ in range(4))
    lm.BeginSentenceWrite(start)
    for word, state in (("See", one), ("See", same), ("you", other)):
        lm.BaseScore(start, word, state)
    assert one == same == copy.copy(one) != other
    assert len({one, same, other}) == 2
    assert one <= same <= one
    assert (one < other) == (other > one) != (one >= other)


def test_paths_and_pickles(kenlm, lm, tmp_path):
    assert isinstance(lm.path, bytes)
    assert os.path.isabs(lm.path)
    assert pickle.loads(pickle.dumps(lm)).score(SENTENCE) == kenlm.Model(lm.path).score(SENTENCE) == lm.score(SENTENCE)
    with pytest.raises(OSError, match="missing"):
        kenlm.Model(str(tmp_path / "missing"))


def test_any_false_value_turns_a_boundary_off(lm):
    assert lm.score(SENTENCE, bos=None, eos=None) == lm.score(SENTENCE, bos=False, eos=False)
    assert list(lm.full_scores(SENTENCE, bos=2, eos=2)) == list(lm.full_scores(SENTENCE))


@pytest.mark.parametrize("cache", [False, True])
def test_scores_are_the_models_own_in_log10(model, model_path, unseen_text, cache):
    text = " ".join(unseen_text.split())
    bits = sum(row.bits for row in model.score(text, cache=cache))
    lm = ours.Model(model_path, ours.Config(cache=True)) if cache else ours.Model(model_path)
    assert lm.score(text, eos=False) == pytest.approx(-bits * math.log10(2), rel=1e-4)


def test_a_sentence_may_end_after_training_on_paragraphs(paragraph_model, tmp_path):
    paragraph_model.save(tmp_path / "model.ww")
    lm = ours.Model(tmp_path / "model.ww")
    ends = [[*lm.full_scores("I don't like walking in the" + end)][-1][0] for end in (" rain.", " rain", "")]
    assert min(ends[:2]) > math.log10(0.5)
    assert ends[2] < math.log10(0.05)


def test_without_bos_the_first_word_has_no_context(model_path):
    lm = ours.Model(model_path)
    assert lm.score("the", bos=False, eos=False) > -1.2 > lm.score("the", eos=False)
    assert (lm.has_seen("TOMORROW"), lm.has_seen("Quixley"), "Quixley" in lm) == (True, False, True)


def test_capitals_are_named_and_can_be_scored(model_path):
    text = "SEE YOU TOMORROW ANNA"
    with pytest.warns(UserWarning, match="transcripts=True"):
        assert ours.Model(model_path).score(text) < -20
    assert ours.Model(model_path, ours.Config(transcripts=True)).score(text) > -8


@pytest.mark.parametrize("data", [ARPA.encode(), gzip.compress(ARPA.encode()), b"mmap lm http://kheafield.com/code\0"])
def test_an_ngram_file_gets_told_to_train(tmp_path, data):
    (tmp_path / "lm").write_bytes(data)
    for opener in (ours.Model, wholeword.load):
        with pytest.raises(wholeword.WholewordError, match=r"KenLM file; run 'wholeword train' on the text"):
            opener(tmp_path / "lm")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_models_work_in_process_pools(model, model_path, text, method):
    for score in (ours.Model(model_path).score, model.score):
        texts = [text[:6000], SENTENCE]
        expected = list(map(score, texts))
        with multiprocessing.get_context(method).Pool(2) as pool:
            assert pool.map_async(score, texts).get(120) == expected
