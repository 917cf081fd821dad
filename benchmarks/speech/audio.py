"""Speak sentences, add noise, and keep what wav2vec2 hears: python -m benchmarks.speech.audio TEXT COUNT FOLDER"""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice
from scipy.signal import resample_poly
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

from benchmarks.speech.transcripts import to_speak, transcript

_VOICE = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
_ACOUSTIC_MODEL = "facebook/wav2vec2-base-960h"
_RATE = 16_000
_SIGNAL_TO_NOISE_DB = 15


def _voice() -> PiperVoice:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    config = json.loads(Path(hf_hub_download(_VOICE[0], _VOICE[1] + ".json")).read_bytes())
    return PiperVoice(onnxruntime.InferenceSession(hf_hub_download(*_VOICE), options), PiperConfig.from_dict(config))


def record(text: str, count: int, folder: Path) -> None:
    """Writes each sentence's log probabilities as N.npy, and last of all index.json."""
    onnxruntime.set_seed(0)
    voice, rng = _voice(), np.random.default_rng(0)
    processor, listener = (kind.from_pretrained(_ACOUSTIC_MODEL) for kind in (Wav2Vec2Processor, Wav2Vec2ForCTC))
    folder.mkdir(parents=True, exist_ok=True)
    utterances = []
    for number, sentence in enumerate(to_speak(text, count)):
        spoken = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(sentence)])
        audio = resample_poly(spoken, _RATE, voice.config.sample_rate)
        audio = audio + rng.normal(0, audio.std() * 10 ** (-_SIGNAL_TO_NOISE_DB / 20), len(audio))
        with torch.inference_mode():
            logits = listener(processor(audio, sampling_rate=_RATE, return_tensors="pt").input_values).logits
        np.save(folder / f"{number}.npy", logits[0].log_softmax(-1).numpy())
        utterances.append({"reference": transcript(sentence).upper(), "seconds": len(audio) / _RATE})
    vocabulary = processor.tokenizer.get_vocab()
    index = {"labels": sorted(vocabulary, key=vocabulary.get), "utterances": utterances}
    (folder / "index.json").write_text(json.dumps(index), "utf-8")


if __name__ == "__main__":
    record(Path(sys.argv[1]).read_text("utf-8"), int(sys.argv[2]), Path(sys.argv[3]))
