"""A KenLM word 4-gram with each line as a sentence, as keyboards and speech decoders use one."""

import heapq
from collections.abc import Callable
from pathlib import Path

import kenlm

from benchmarks.models.ngrams import estimate
from wholeword.text.case import fold
from wholeword.text.sorted_words import span_of
from wholeword.text.tokenizer import is_word, split_typed, units_of


def _words(line: str) -> list[str]:
    return [word for unit in units_of(fold(line)) if (word := unit.strip())]


def train(text: Path, folder: Path, capitals: bool = False) -> None:
    """In small letters with punctuation apart, or in `capitals` as an acoustic model writes."""
    lines = text.read_text("utf-8").splitlines()
    sentences = [line.upper().split() if capitals else _words(line) for line in lines]
    estimate("".join(" ".join(words) + "\n" for words in sentences if words), 4, folder)
    (folder / "words.txt").write_text("\n".join(sorted({word for words in sentences for word in words})), "utf-8")


def words_of(folder: Path) -> list[str]:
    return (folder / "words.txt").read_text("utf-8").split("\n")


def predictor(folder: Path) -> Callable[[str, int], list[str]]:
    """It scores every word that fits the letters typed."""
    model, words = kenlm.Model(str(folder / "model")), list(filter(is_word, words_of(folder)))

    def predict(text: str, k: int) -> list[str]:
        line, state, spare = text.rpartition("\n")[2], kenlm.State(), kenlm.State()
        typed = split_typed(line)[2]
        model.BeginSentenceWrite(state)
        for word in _words(line.removesuffix(typed))[-model.order :]:
            model.BaseScore(state, word, spare)
            state, spare = spare, state
        fitting = words[slice(*span_of(words, fold(typed)))]
        return heapq.nlargest(k, fitting, key=lambda word: model.BaseScore(state, word, spare))

    return predict
