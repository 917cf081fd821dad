"""Sets for choosing defaults, and others for checking them: python -m benchmarks.speech.varied CORPORA FOLDER"""

import json
import random
import re
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import GenerationMixin, WhisperForConditionalGeneration, WhisperProcessor

from benchmarks.speech.audio import RATE, record, speak
from benchmarks.speech.transcripts import to_speak

_BEAMS = 5
_SHORT = re.compile(r"[A-Za-z']+(?: [A-Za-z']+){0,2}[.!?]?")


def write_whisper_lists(speech: list[tuple[str, np.ndarray]], path: Path) -> None:
    """Each hypothesis has its log probability as a `sum`, and as a `mean` over its tokens."""
    kinds = WhisperProcessor, WhisperForConditionalGeneration
    processor, listener = (kind.from_pretrained("openai/whisper-tiny") for kind in kinds)
    tokenizer = processor.tokenizer
    start = tokenizer.convert_tokens_to_ids(["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"])
    with path.open("w", encoding="utf-8") as file:
        for sentence, audio in speech:
            found = GenerationMixin.generate(  # Whisper's own `generate` gives the best beam again and again
                listener,
                processor(audio, sampling_rate=RATE, return_tensors="pt").input_features,
                decoder_input_ids=torch.tensor([start]),
                num_beams=_BEAMS,
                num_return_sequences=_BEAMS,
                max_new_tokens=2 * len(sentence.split()) + 12,
                return_dict_in_generate=True,
                output_scores=True,
            )
            hypotheses = []
            for tokens, mean in zip(found.sequences[:, len(start) :], found.sequences_scores.tolist(), strict=True):
                size = min(len(tokens), int((tokens != tokenizer.eos_token_id).sum()) + 1)
                text = tokenizer.decode(tokens, skip_special_tokens=True).strip()
                hypotheses.append({"text": text, "mean": mean, "sum": mean * size})
            print(json.dumps({"reference": sentence, "hypotheses": hypotheses}), file=file, flush=True)


if __name__ == "__main__":
    corpora, folder = map(Path, sys.argv[1:])
    wiki, messages = ((corpora / name / "valid.txt").read_text("utf-8") for name in ("en-wiki", "en-aac"))
    all_short = sorted(set(filter(_SHORT.fullmatch, messages.splitlines())))
    short, long = random.Random(0).sample(all_short, 60), to_speak(wiki, 50)
    sets = {
        "short": (short, "john", 15),
        "long": (long, "john", 15),
        "check-short": ([message for message in all_short if message not in short], "ljspeech", 10),
        "check-long": ([sentence for sentence in to_speak(wiki, 90) if sentence not in long], "ljspeech", 10),
    }
    for name, how in sets.items():
        if not (folder / name / "index.json").exists():
            (folder / name).mkdir(parents=True, exist_ok=True)
            write_whisper_lists(speech := list(speak(*how)), folder / name / "whisper.jsonl")
            record(speech, folder / name)
