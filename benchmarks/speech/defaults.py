"""Word errors at the defaults, on one set of `varied`: python -m benchmarks.speech.defaults FOLDER MODEL"""

import json
import subprocess
import sys
from pathlib import Path

import jiwer
import numpy as np

from benchmarks.speech.decode import decoder_for, read_set
from benchmarks.speech.transcripts import transcript
from experiments.store import Row
from wholeword import ctc


def simulated(text: str, labels: list[str]) -> np.ndarray:
    """Each letter at 0.9 and each space at 0.55, with the rest on the blank."""
    frames = np.full((2 * len(text), len(labels)), 1e-7)
    frames[1::2, 0] = 1
    for frame, label in zip(frames[::2], text.replace(" ", "|"), strict=True):
        frame[labels.index(label)], frame[0] = (0.55, 0.45) if label == "|" else (0.9, 0.1)
    return np.log(frames)


def rescored(model: str, lists: list[list[Row]], field: str) -> tuple[list[str], list[str]]:
    rows = "".join(
        json.dumps({"hypotheses": [{"text": h["text"], "score": h[field]} for h in n]}) + "\n" for n in lists
    )
    command = [sys.executable, "-m", "wholeword", "rescore", model, "-"]
    chosen = subprocess.run(command, input=rows, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    return [max(n, key=lambda h: h[field])["text"] for n in lists], [json.loads(line)["text"] for line in chosen]


def measure(folder: Path, model: str) -> Row:
    """For each job, the error rates without the model and with it."""
    labels, utterances = read_set(folder)
    references = [row["reference"].lower() for row in utterances]
    decoders = plain, _ = decoder_for(labels, "none", folder), ctc.build_ctcdecoder(labels, model)
    heard = [row["logits"] for row in utterances]
    frames = {"wav2vec2": heard, "simulated": [simulated(text.upper(), labels) for text in references]}
    texts = {f"decode {name}": [list(map(d.decode, own)) for d in decoders] for name, own in frames.items()}
    beams = [[{"text": b[0], "sum": float(b[-1])} for b in plain.decode_beams(logits)[:20]] for logits in heard]
    texts["rescore wav2vec2"] = rescored(model, beams, "sum")
    lists = [json.loads(line)["hypotheses"] for line in (folder / "whisper.jsonl").read_text("utf-8").splitlines()]
    texts |= {f"rescore whisper {field}": rescored(model, lists, field) for field in ("sum", "mean")}
    rates = {job: [jiwer.wer(references, list(map(transcript, run))) for run in runs] for job, runs in texts.items()}
    return rates | {"words": sum(len(text.split()) for text in references)}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), sys.argv[2])))
