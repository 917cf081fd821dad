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
