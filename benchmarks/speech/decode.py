"""Decode a set with one language model: python -m benchmarks.speech.decode FOLDER KIND MODEL OPTIONS SEEN SPLIT"""

import json
import logging
import sys
import time
from pathlib import Path
from typing import Any

import jiwer
import numpy as np
import pyctcdecode

from benchmarks.models.word_ngrams import words_of
from experiments.store import Row
from wholeword import ctc


def decoder_for(labels: list[str], kind: str, folder: Path, **weights: float) -> Any:
    logging.getLogger("pyctcdecode").setLevel(logging.ERROR)
    if kind == "ours":
        return ctc.build_ctcdecoder(labels, folder / "model", **weights)
    if kind == "kenlm":
        return pyctcdecode.build_ctcdecoder(labels, str(folder / "model"), words_of(folder), **weights)
    return pyctcdecode.build_ctcdecoder(labels)


def read_set(folder: Path) -> tuple[list[str], list[Row]]:
    index = json.loads((folder / "index.json").read_bytes())
    return index["labels"], [
        row | {"logits": np.load(folder / f"{n}.npy")} for n, row in enumerate(index["utterances"])
    ]


def measure(decoder: Any, utterances: list[Row], seen: set[str]) -> Row:
    began = time.perf_counter()
    texts = [decoder.decode(row["logits"]) for row in utterances]
    seconds = time.perf_counter() - began
    errors, sizes, unseen = [], [], []
    for row, text in zip(utterances, texts, strict=True):
        found = jiwer.process_words(row["reference"], text)
        errors.append(found.substitutions + found.deletions + found.insertions)
        sizes.append(len(words := found.references[0]))
        for span in found.alignments[0]:
            unseen += [
                span.type == "equal" for word in words[span.ref_start_idx : span.ref_end_idx] if word not in seen
            ]
    return {
        "wer": sum(errors) / sum(sizes),
        "errors": errors,
        "words": sizes,
        "unseen": len(unseen),
        "unseen_found": sum(unseen),
        "real_time": seconds / sum(row["seconds"] for row in utterances),
    }


if __name__ == "__main__":
    labels, utterances = read_set(Path(sys.argv[1]))
    decoder = decoder_for(labels, sys.argv[2], Path(sys.argv[3]), **json.loads(sys.argv[4]))
    found = measure(decoder, utterances, set(words_of(Path(sys.argv[5]))))
    print(json.dumps(found if sys.argv[6] == "test" else {"wer": found["wer"]}))
