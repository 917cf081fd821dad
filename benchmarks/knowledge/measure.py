"""One model's figures: python -m benchmarks.knowledge.measure CORPORA SPLIT JOB, where JOB is JSON."""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import wholeword
from benchmarks.keyboard.simulator import WORDS, line_alone
from experiments.store import Row
from wholeword.evaluation.evaluate import play_text
from wholeword.evaluation.measures import keys_saved
from wholeword.io.word_lists import language_list
from wholeword.text.case import fold
from wholeword.text.sorted_words import span_of
from wholeword.text.tokenizer import split_typed

NOTES = 3000  # words
_TIMED_WORDS = 1000


def first_words(text: str, count: int) -> str:
    """Through the end of that word's line."""
    return text[: text.index("\n", [match.end() for match in re.finditer(r"\S+", text)][count - 1]) + 1]


def bare_list() -> Callable[[str, int], list[str]]:
    frequencies = {fold(word): own for word, own in language_list("en")[1].items()}
    words = sorted(frequencies)
    levels = -np.array([frequencies[word] for word in words])

    def predict(text: str, k: int) -> list[str]:
        first, end = span_of(words, fold(split_typed(text)[2]))
        best = levels[first:end].argpartition(k)[:k] if end - first > k else np.arange(end - first)
        return [words[first + row] for row in sorted(best, key=lambda row: levels[first + row])]

    return predict


def saved_in_messages(model: wholeword.Model, text: str) -> float:
    """Each is typed in an empty box."""
    network, lines = model.network, [line for line in text.splitlines() if re.search(r"\w", line)]
    played = ((line, play_text(network, line, network.settings.beam, None)) for line in lines)
    return sum(keys_saved(line, outcome) for line, outcomes in played for outcome in outcomes) / sum(map(len, lines))


def key_times(model: wholeword.Model, text: str) -> Row:
    """Every character is typed. A word's first key is the one after which the model has a new token to read."""
    session, times = model.session(), {True: [], False: []}
    session.predict("a")
    for end in range(1, len(text)):
        began = time.perf_counter()
        session.predict(text[:end])
        times[not text[end - 1].isalnum()].append(1000 * (time.perf_counter() - began))
    every = times[True] + times[False]
    return {"median_ms": np.median(every), "first_ms": np.median(times[True]), "p99_ms": np.percentile(every, 99)}


def measure(corpora: Path, split: str, text: str = "", is_timed: bool = False, **options: str) -> Row:
    """`text` is "notes", "list" for the bare list, "pieces" for a pretrained model's own bits, or a model's path."""
    messages = (corpora / "en-aac" / f"{split}.txt").read_text("utf-8")
    chat = first_words((corpora / "en-chat" / f"{split}.txt").read_text("utf-8"), WORDS)
    if text == "list":
        predict, lines = bare_list(), messages.splitlines()
        saved = sum(wholeword.measure(predict, line)["keystroke_savings"] * len(line) for line in lines)
        return {
            "aac": saved / sum(map(len, lines)),
            "chat": wholeword.measure(line_alone(predict), chat)["keystroke_savings"],
        }
    if text == "pieces":
        from benchmarks.models import gpt2

        return {"bits_per_char": gpt2.load(options["pretrained"])(chat) / len(chat)}
    if text == "notes":
        model = wholeword.train(
            texts=first_words((corpora / "en-chat" / "train.txt").read_text("utf-8"), NOTES), **options
        )
    elif text and options:
        model = wholeword.train(start_from=text, valid=corpora / "en-chat" / "valid.txt", **options)
    else:
        model = wholeword.load(text) if text else wholeword.train(**options)
    if is_timed:
        return key_times(model, first_words(chat, _TIMED_WORDS))
    found = model.evaluate(chat, max_words=None)
    return {
        "aac": saved_in_messages(model, messages),
        "chat": found["keystroke_savings"],
        "bits_per_char": found["bits_per_char"],
    }


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), sys.argv[2], **json.loads(sys.argv[3]))))
