"""Time calls through the documented interfaces: python calls.py MODEL CORPUS AUDIO SCRATCH

It runs on any release. Each line of input is a call's name, a size and a round; the answer is a line of JSON.
"""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

import wholeword
from wholeword import ctc, kenlm

MODEL, CORPUS, AUDIO, SCRATCH = map(Path, sys.argv[1:])
WORDS = (CORPUS / "test.txt").read_text("utf-8").split(" ")
COMMAND = [sys.executable, "-m", "wholeword"]
_APART = 10_000  # words between the rounds' texts, so that none finds another's in a cache
_TYPED = 200  # keys
_TRAINING_STEPS = 10, 50

model = wholeword.load(MODEL)


def seconds(job: Callable[..., object], *arguments: object, **options: object) -> float:
    began = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - began


def keys(call: Callable[[str], object], text: str, count: int = _TYPED) -> list[float]:
    """The text is the context, and then more is typed."""
    typed = " ".join(WORDS[-len(text) % _APART - _APART :])
    call(text + "\n")
    return [seconds(call, text + "\n" + typed[:end]) for end in range(1, count)]


def shell(*arguments: object, text: str = "") -> float:
    return seconds(
        subprocess.run, [*COMMAND, *map(str, arguments)], input=text.encode(), check=True, capture_output=True
    )


def sentences(text: str) -> list[str]:
    return [sentence for sentence in re.split(r"(?<=\.)\s+|\n", text) if sentence.strip()]


@cache
def stand_in() -> kenlm.Model:
    return kenlm.Model(MODEL)


def base_scores(text: str) -> None:
    for sentence in sentences(text):
        state, after = kenlm.State(), kenlm.State()
        stand_in().BeginSentenceWrite(state)
        for word in sentence.split():
            stand_in().BaseScore(state, word, after)
            state, after = after, state


def decode(text: str) -> float:
    """As many utterances as have that many words."""
    index = json.loads((AUDIO / "index.json").read_bytes())
    decoder = ctc.build_ctcdecoder(index["labels"], model, alpha=0.7, beta=0)
    frames = [np.load(AUDIO / f"{number}.npy") for number in range(1 + len(text.split()) // 17)]
    return seconds(lambda: list(map(decoder.decode, frames)))


@cache
def server() -> http.client.HTTPConnection:
    process = subprocess.Popen([*COMMAND, "serve", MODEL, "--port", "0"], stderr=subprocess.PIPE, text=True)
    servers.append(process)
    return http.client.HTTPConnection(re.search(r"http://([^/\s]+)", process.stderr.readline())[1])


def post(route: str, text: str) -> None:
    server().request("POST", route, json.dumps({"text": text}), {"Content-Type": "application/json"})
    if (reply := server().getresponse()).status != 200 or not reply.read():
        raise RuntimeError(f"{route} answered {reply.status}")


def table(text: str) -> float:
    rows = "".join(f"{n // 1000}\t{word}\n" for n, word in enumerate(text.replace('"', "").split()))
    return shell("score", MODEL, "--table", "-", "--group", "item", text="item\tword\n" + rows)


def rescore(text: str) -> float:
    """Five hypotheses for each sentence."""
    lists = [
        [" ".join(w + "s" * (n % 5 == k) for n, w in enumerate(s.split())) for k in range(5)] for s in sentences(text)
    ]
    return shell("rescore", MODEL, "-", text="".join(json.dumps({"hypotheses": own}) + "\n" for own in lists))


def pipe(text: str) -> float:
    asked = [line[:end] for line in sentences(text) for end in range(0, len(line), 6)]
    return shell("pipe", MODEL, text="".join(f"predict\t{context}\n" for context in asked))


def training(_: str) -> float:
    """The seconds for 100,000 tokens, past the first steps."""
    seen = []
    wholeword.train(
        texts=(CORPUS / "train.txt").read_text("utf-8")[:3_000_000],
        epochs=1,
        progress=lambda progress: seen.append((time.perf_counter(), progress.tokens_seen)),
        stop=lambda: len(seen) > _TRAINING_STEPS[1],
    )
    spent, tokens = np.subtract(*(seen[step] for step in reversed(_TRAINING_STEPS)))
    return 100_000 * spent / tokens


def first_run(text: str) -> float:
    with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
        spent = shell("predict", MODEL, "--", text)
    del os.environ["NUMBA_CACHE_DIR"]
    return spent


CALLS: dict[str, Callable[[str], float]] = {
    "key": lambda text: np.median(keys(model.session().predict, text)),
    "slow key": lambda text: np.percentile(keys(model.session().predict, text), 99),
    "fuzzy key": lambda text: np.median(keys(model.session(fuzzy=True).predict, text, 100)),
    "next_characters": lambda text: np.median(keys(model.session().next_characters, text, 60)),
    "predict": lambda text: seconds(model.predict, text[:-2]),
    "score": lambda text: seconds(model.score, text),
    "score by line": lambda text: seconds(model.score, "\n".join(sentences(text)), by_line=True),
    "score_words": lambda text: seconds(model.score_words, text.split()),
    "generate": lambda text: seconds(model.generate, "", len(text.split()), seed=0),
    "evaluate": lambda text: seconds(model.evaluate, text),
    "kenlm score": lambda text: seconds(lambda: list(map(stand_in().score, sentences(text)))),
    "BaseScore": lambda text: seconds(base_scores, text),
    "ctc": decode,
    "http predict": lambda text: np.median(keys(lambda typed: post("/predict", typed), text, 12)),
    "http score": lambda text: seconds(post, "/score", text),
    "shell predict": lambda text: shell("predict", MODEL, "--", text[:-2]),
    "shell score": lambda text: shell("score", MODEL, text=text),
    "shell table": table,
    "shell rescore": rescore,
    "shell pipe": pipe,
    "shell train": lambda text: shell("train", "-o", SCRATCH / "short.ww", text=text),
    "training": training,
    "first run": first_run,
}

if __name__ == "__main__":
    servers: list[subprocess.Popen] = []
    try:
        for line in sys.stdin:
            name, size, number = json.loads(line)
            print(json.dumps(float(CALLS[name](" ".join(WORDS[number * _APART :][:size])))), flush=True)
    finally:
        for process in servers:
            process.terminate()
