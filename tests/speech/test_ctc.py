"""Made-up logits through the real pyctcdecode."""

import multiprocessing
import string

import numpy as np
import pyctcdecode
import pytest

import wholeword
from wholeword.ctc import LanguageModel, build_ctcdecoder

LABELS = ["<pad>", "<unk>", "|", "'", *string.ascii_uppercase]


def logits_for(truth, heard, labels=LABELS):
    """A frame for each letter, in which the one that was heard is a little ahead of the true one, and then a blank."""
    frames = np.full((2 * len(truth), len(labels)), -15.0)
    frames[1::2, 0] = 0
    for frame, true, wrong in zip(frames[::2], truth.replace(" ", "|"), heard.replace(" ", "|"), strict=True):
        frame[labels.index(true)], frame[labels.index(wrong)] = -1, 0
    return frames


@pytest.mark.parametrize("trained", ["model", "paragraph_model", "transcript_model"])
@pytest.mark.parametrize(
    ("truth", "heard"),
    [
        ("I DON'T LIKE WALKING IN THE RAIN", "I DON'T LIKE WALKINK IN THE RAIM"),
        ("THE CAT PAINTED NEAR THE KOKOKOVILLE ", "THE CAD PAINTED NEAR THE KOKOKOVILLA "),
        ("SEE YOU QUIXLEY", "SEE YOU QUIXLEY"),
    ],
)
def test_capitals_are_mended_by_a_model_of_any_text(request, trained, truth, heard):
    logits = logits_for(truth, heard)
    assert pyctcdecode.build_ctcdecoder(LABELS).decode(logits) == heard.strip()
    assert build_ctcdecoder(LABELS, request.getfixturevalue(trained)).decode(logits) == truth.strip()


def test_labels_with_case_and_punctuation_keep_both(model_path):
    labels, truth = [*LABELS, *string.ascii_lowercase, *",.!"], "See you tomorrow, Anna!"
    assert build_ctcdecoder(labels, model_path).decode(logits_for(truth, "See You tomorrow. Anna!", labels)) == truth


def test_the_weights_and_the_end_follow_the_contract(model):
    lm = LanguageModel(LABELS, model, alpha=1.0, beta=0.0)
    start = lm.get_start_state()
    (plain, after), (last, before_end) = lm.score(start, "SEE"), lm.score(start, "SEE", is_last_word=True)
    assert before_end == after != start == lm.get_start_state()
    lm.reset_params(alpha=2.0, beta=3.0, unk_score_offset=-10.0)
    assert lm.score(start, "SEE")[0] == pytest.approx(2 * plain + 3)
    assert lm.score(after, "", is_last_word=True) == (pytest.approx(2 * (last - plain)), after)
    assert lm.score_partial_token("TOM") > lm.score_partial_token("TOMOVIL") > lm.score_partial_token("TOMXQZJ")


def test_a_batch_decodes_in_a_forked_pool(model):
    decoder, batch = build_ctcdecoder(LABELS, model), [logits_for("SEE YOU", "SEE YOO"), logits_for("", "")]
    assert decoder.decode(batch[0]) == "SEE YOU"
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert decoder.decode_batch(pool, batch[:1] * 3) == ["SEE YOU"] * 3
        assert decoder.decode_beams_batch(pool, batch[:1])[0][0][0] == "SEE YOU"


def test_labels_that_do_not_fit_the_model_are_named(model):
    with pytest.raises(wholeword.WholewordError, match="cannot write 100%"):
        build_ctcdecoder(["", " ", *"абвгд"], model)
    with pytest.warns(UserWarning, match="such as e"):
        build_ctcdecoder([label for label in LABELS if label != "E"], model)


def spelled(text, letter=0.9, space=1.0, labels=LABELS):
    """A frame for each label, with the rest of its probability on the blank, and then a blank."""
    pieces = text.replace(" ", "|") if isinstance(text, str) else text
    frames = np.full((2 * len(pieces), len(labels)), 1e-7)
    frames[1::2, 0] = 1
    for frame, piece in zip(frames[::2], pieces, strict=True):
        frame[labels.index(piece)] = space if piece == "|" else letter
        frame[0] += 1 - frame[labels.index(piece)]
    return np.log(frames)


@pytest.mark.parametrize("weights", [{}, {"alpha": 2.0, "beta": -5.0}])
@pytest.mark.parametrize("truth", ["GO", "TWO", "X", "STOP", "SEE YOU OK TOMORROW", "THE CAT WALKED UP"])
def test_a_clear_word_is_never_deleted_or_cut(model, truth, weights):
    assert build_ctcdecoder(LABELS, model, **weights).decode(spelled(truth)) == truth


def test_a_clear_word_of_pieces_is_never_deleted(model):
    labels = ["", "▁", "▁GO", "▁T", "WO", *string.ascii_uppercase]
    assert build_ctcdecoder(labels, model).decode(spelled(["▁GO", "▁T", "WO"], labels=labels)) == "GO TWO"


def test_words_are_not_run_together_where_a_space_is_in_doubt(model):
    def joined(truths, **weights):
        decoder = build_ctcdecoder(LABELS, model, **weights)
        return [truth for truth in truths if decoder.decode(spelled(truth, letter=1.0, space=0.5)) != truth]

    assert joined(["THE DOG IN THE RAIN", "SEE YOU IN THE GARDEN", "I DON'T LIKE THE RAIN"]) == []
    unusual = [
        f"THE CAT WALKED NEAR THE {a} {b}" for a in ("CAT", "DOG", "RAIN", "GARDEN") for b in ("I", "IN", "YOU", "SEE")
    ]
    assert len(joined(unusual)) < len(joined(unusual, beta=-2.0))


def test_a_doubtful_word_can_be_deleted(model):
    logits = np.vstack([spelled("SEE YOU "), spelled("Q ", letter=0.6), spelled("TOMORROW")])
    assert build_ctcdecoder(LABELS, model).decode(logits) == "SEE YOU TOMORROW"


@pytest.mark.parametrize("weight", [10.0, 30.0])
@pytest.mark.parametrize(
    ("truth", "rival", "hotword"), [("GARDEN", "GARTEN", "GARTH"), ("TOMORROW", "TOMARROW", "TOMAR")]
)
def test_a_hotword_leaves_other_words_alone_and_helps_its_own(model, truth, rival, hotword, weight):
    decoder, hot = build_ctcdecoder(LABELS, model), {"hotwords": [hotword], "hotword_weight": weight}
    assert decoder.decode(logits_for(f"THE {rival}", f"THE {truth}"), **hot) == f"THE {truth}"
    logits = logits_for(f"THE {hotword}", f"THE {truth[:5]}")
    assert decoder.decode(logits) != decoder.decode(logits, **hot) == f"THE {hotword}"
