"""Rescore a decoder's n-best lists: python -m benchmarks.speech.lists VALID TEST MODEL KIND FOLDER OPTIONS"""

import json
import re
import subprocess
import sys
from pathlib import Path

from benchmarks.speech.decode import decoder_for, read_set
from benchmarks.speech.transcripts import RUN
from experiments.store import Row

_N_BEST = 20


def write_lists(audio: Path, kind: str, folder: Path, weights: Row) -> Path:
    """Each score is the decoder's own, with its language model's part."""
    labels, utterances = read_set(audio)
    decoder, path = decoder_for(labels, kind, folder, **weights), audio / f"lists from {kind}.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for number, row in enumerate(utterances):
            beams = decoder.decode_beams(row["logits"])[:_N_BEST]
            hypotheses = [{"text": beam[0], "score": float(beam[-1])} for beam in beams]
            fields = {"id": number, "document": number // RUN, "reference": row["reference"], "hypotheses": hypotheses}
            print(json.dumps(fields), file=file)
    return path


def measure(model: str, valid: Path, test: Path) -> Row:
    def report(lists: Path, *options: str) -> str:
        command = [sys.executable, "-m", "wholeword", "rescore", model, lists, *options]
        return subprocess.run(command, check=True, capture_output=True, text=True).stderr

    def rates(*options: str) -> list[float]:
        weights = re.search(r"--weight \S+ --word-bonus \S+", report(valid, *options))[0].split()
        return [float(rate) / 100 for rate in re.findall(r"([\d.]+)%", report(test, *options, *weights))]

    return dict(zip(("before", "after", "oracle"), rates(), strict=True)) | {"carried": rates("--carry")[1]}


if __name__ == "__main__":
    *sets, model, kind, folder, options = sys.argv[1:]
    print(json.dumps(measure(model, *(write_lists(Path(s), kind, Path(folder), json.loads(options)) for s in sets))))
