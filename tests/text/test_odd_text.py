"""Odd but ordinary text trains, scores, completes and generates."""

import math
import textwrap
from pathlib import Path

import pytest

import wholeword
from tests.conftest import made_up_text
from tests.tiny import filled
from wholeword.text.tokenizer import is_unspaced, normalise

# The text, what is typed, and a word that must be offered.
TEXTS = {
    "one letter": ("a", "", "a"),
    "four lines": ("one\ntwo\nthree\nfour\n", "one\ntw", "two"),
    "a name a line": ("".join(f"{a}{b}{c}a\n" for a in "KLMN" for b in "aeiou" for c in "rstnl"), "Kar", "Kara"),
    "hard-wrapped": (textwrap.fill(made_up_text(60, 0), 30), "See you\ntom", "tomorrow"),
    "source code": (
        Path(wholeword.__file__).with_name("io").joinpath("atomic.py").read_text("utf-8"),
        "    target = path.res",
        "resolve",
    ),
    "emoji": ("family 👨‍👩‍👧 flag 🇫🇮 thumb 👍🏽 heart ❤️\n" * 20, "family 👨‍👩‍👧 fl", "flag"),
    "Hebrew and Arabic": ("\u200fשָׁלוֹם עולם. مرحبا بالعالم، می\u200cخواهم\n" * 20, "مرحبا با", "بالعالم"),
    "Hindi": ("मुझे हिन्दी पढ़ना अच्छा लगता है।\n" * 20, "मुझे हि", "हिन्दी"),
    "Chinese": ("你好，世界。" * 100, "你好，世", "界"),
    "Turkish İ": ("İstanbul ılık, Isparta iyi.\n" * 20, "İS", "İSTANBUL"),
    "Turkish ı": ("İstanbul ılık, Isparta iyi.\n" * 20, "İstanbul ıl", "ılık"),
    "a 10,000-letter word": ("before " + "acgt" * 2500 + " after\n", "befo", "before"),
    "one sentence": ("Same again. " * 200, "Same ", "again"),
}


def check_scores(model, text):
    rows = model.score(text)
    assert all(0 <= row.bits < math.inf for row in rows)
    assert "".join(row.word for row in rows).replace(" ", "") == normalise(text).replace(" ", "")


@pytest.mark.parametrize("name", TEXTS)
def test_it_trains(name, tmp_path):
    text, typed, word = TEXTS[name]
    wholeword.train(texts=text, epochs=3, device="cpu").save(tmp_path / "m.ww")
    model = wholeword.load(tmp_path / "m.ww")
    offered = [suggestion.word for suggestion in model.predict(typed)]
    assert word in (offered if not is_unspaced(word) else [own[: len(word)] for own in offered])
    check_scores(model, text[:300] + " other")
    assert len(model.generate(typed, words=2, seed=0)) > len(typed)


@pytest.mark.parametrize("name", TEXTS)
def test_a_model_of_another_script_takes_it(model, name):
    text, typed, _ = TEXTS[name]
    check_scores(model, text)
    assert len(filled(model, text)) == len(filled(model, typed, fuzzy=True)) == 3
    assert model.predict(text)
    assert model.predict(typed, fuzzy=True)
    assert math.isfinite(model.evaluate(text, max_words=2)["bits_per_char"])
    assert all(math.isfinite(row.bits + row.unigram_bits) for row in model.score_words(text.split()[:9]))
