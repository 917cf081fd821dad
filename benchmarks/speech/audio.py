"""Speak sentences, add noise, and keep what wav2vec2 hears: python -m benchmarks.speech.audio TEXT COUNT FOLDER"""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice
from scipy.signal import resample_poly
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

from benchmarks.speech.transcripts import to_speak, transcript

RATE = 16_000
_ACOUSTIC_MODEL = "facebook/wav2vec2-base-960h"


def _voice(name: str) -> PiperVoice:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    place = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    model, config = (hf_hub_download("rhasspy/piper-voices", place + end) for end in ("", ".json"))
    return PiperVoice(
        onnxruntime.InferenceSession(model, options), PiperConfig.from_dict(json.loads(Path(config).read_bytes()))
    )


def speak(
    sentences: Iterable[str], voice_name: str = "ljspeech", signal_to_noise_db: float = 15
) -> Iterator[tuple[str, np.ndarray]]:
    onnxruntime.set_seed(0)
    voice, rng = _voice(voice_name), np.random.default_rng(0)
    for sentence in sentences:
        spoken = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence)])
        audio = resample_poly(spoken, RATE, voice.config.sample_rate)
        yield sentence, audio + rng.normal(0, audio.std() * 10 ** (-signal_to_noise_db / 20), len(audio))


def record(speech: Iterable[tuple[str, np.ndarray]], folder: Path) -> None:
    """Writes each sentence's log probabilities as N.npy, and last of all index.json."""
    processor, listener = (kind.from_pretrained(_ACOUSTIC_MODEL) for kind in (Wav2Vec2Processor, Wav2Vec2ForCTC))
    folder.mkdir(parents=True, exist_ok=True)
    utterances = []
    for number, (sentence, audio) in enumerate(speech):
        with torch.inference_mode():
            logits = listener(processor(audio, sampling_rate=RATE, return_tensors="pt").input_values).logits
        np.save(folder / f"{number}.npy", logits[0].log_softmax(-1).numpy())
        utterances.append({"reference": transcript(sentence).upper(), "seconds": len(audio) / RATE})
    vocabulary = processor.tokenizer.get_vocab()
    index = {"labels": sorted(vocabulary, key=vocabulary.get), "utterances": utterances}
    (folder / "index.json").write_text(json.dumps(index), "utf-8")


if __name__ == "__main__":
    record(speak(to_speak(Path(sys.argv[1]).read_text("utf-8"), int(sys.argv[2]))), Path(sys.argv[3]))
