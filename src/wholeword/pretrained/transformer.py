"""Run a causal language model: the next piece's distribution after a window of pieces."""

import json
import re
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from wholeword.errors import WholewordError

Window = tuple[int, ...]

_LONGEST_WINDOW = 1024
_KEPT = 16  # distributions
_BYTE_PIECE = re.compile(r"<0x([0-9A-F]{2})>")


class Transformer:
    def __init__(self, folder: Path, name: str) -> None:
        import torch
        import transformers

        local = {"local_files_only": True, "trust_remote_code": False}
        shows_bars = transformers.logging.is_progress_bar_enabled()
        transformers.logging.disable_progress_bar()
        try:
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **local)
            self._model, found = transformers.AutoModelForCausalLM.from_pretrained(
                folder,
                use_safetensors=True,
                dtype=torch.float32,
                attn_implementation=None,  # a config may name a kernel to download
                output_loading_info=True,
                **local,
            )
            self.tokenizer = tokenizer.backend_tokenizer
            if found["missing_keys"] or not self._is_causal():
                raise ValueError("it is not a causal language model")
        except Exception as error:  # whatever a file that is missing, damaged or of another kind leads to
            reason = (str(error).strip() or type(error).__name__).splitlines()[0][:160].rstrip(".")
            raise WholewordError(
                f"cannot use {name} ({reason}); give a causal language model in safetensors, with no code of its own"
            ) from error
        finally:
            if shows_bars:
                transformers.logging.enable_progress_bar()
        self.tokenizer.encode_special_tokens = True  # a user's "<s>" is text
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.start: Window = tuple(own for own in (tokenizer.bos_token_id, tokenizer.eos_token_id) if own is not None)[
            :1
        ]
        self.reach = min(_LONGEST_WINDOW, getattr(self._model.config, "max_position_embeddings", 0) or _LONGEST_WINDOW)
        self.embeddings: np.ndarray = self._model.get_input_embeddings().weight.detach().numpy()
        self.piece_bytes = self._piece_bytes(self.batch(np.zeros((1, 1), np.int64)).shape[1])

    def step(self, pieces: Window, cache: Any, count: int) -> tuple[np.ndarray, Any]:
        """[count, pieces]: the distributions after the last of these, which follow those in the attention cache."""
        import torch

        with torch.inference_mode():
            found = self._model(torch.tensor([pieces]), cache=cache, use_cache=True, logits_to_keep=count)
            return found.logits[0, -count:].softmax(-1).numpy(), getattr(found, "cache", None)

    def batch(self, windows: np.ndarray) -> np.ndarray:
        """[windows, pieces]: the distribution after each of some windows of one length."""
        import torch

        with torch.inference_mode():
            logits = self._model(torch.from_numpy(windows), use_cache=False, logits_to_keep=1).logits
            return np.asarray(logits[:, -1].softmax(-1).numpy())

    def _is_causal(self) -> bool:
        """transformers would load BERT as one, which sees the word that it is asked for."""
        one, other = (self.step((5, 6, last), None, 3)[0][0] for last in (7, 8))
        return np.allclose(one, other, rtol=1e-3, atol=1e-9)

    def _piece_bytes(self, size: int) -> list[bytes]:
        """Empty for a special piece."""
        from transformers.convert_slow_tokenizer import bytes_to_unicode

        is_bytes = "ByteLevel" in json.dumps(json.loads(self.tokenizer.to_str())["decoder"])
        byte_of = {char: byte for byte, char in bytes_to_unicode().items()}
        added, found = self.tokenizer.get_added_tokens_decoder(), []
        for piece in range(size):
            text = self.tokenizer.id_to_token(piece) or ""
            if piece in added:
                found.append(b"" if added[piece].special else text.replace("▁", " ").encode())
            elif is_bytes:
                found.append(bytes(byte_of.get(char, 0) for char in text))
            else:
                byte = _BYTE_PIECE.fullmatch(text)
                found.append(bytes.fromhex(byte[1]) if byte else text.replace("▁", " ").encode())
        return found


class Attention:
    """One text's attention cache, which all its states share. An edit keeps what came before it.

    A call has the cache to itself. A thread that finds it taken makes another, so none needs a lock.
    """

    def __init__(self, transformer: Transformer) -> None:
        self._transformer = transformer
        self._idle: list[tuple[Window, Any]] = []
        self._latest: dict[Window, np.ndarray] = {}

    def copy(self) -> "Attention":
        other = Attention(self._transformer)
        other._idle, other._latest = deepcopy(self._idle), self._latest
        return other

    def after(self, windows: Iterable[Window]) -> dict[Window, np.ndarray]:
        """The distribution after each. Windows that extend one another are read in one step."""
        latest, found, runs = self._latest, {}, list[list[Window]]()
        for window in dict.fromkeys(windows):
            if window in latest:
                found[window] = latest[window]
            elif runs and window[: len(runs[-1][-1])] == runs[-1][-1]:
                runs[-1].append(window)
            else:
                runs.append([window])
        for run in runs:
            probs = self._read(run[-1], len(run[-1]) - len(run[0]) + 1)
            found |= {window: probs[len(window) - len(run[0])] for window in run}
        new = {window: found[window].copy() for window in [window for run in runs for window in run][-_KEPT:]}
        self._latest = dict(list((latest | new).items())[-_KEPT:])
        return found

    def _read(self, window: Window, count: int) -> np.ndarray:
        try:
            held, cache = self._idle.pop()
        except IndexError:
            held, cache = (), None
        pairs = enumerate(zip(held, window[:-count], strict=False))
        shared = next((at for at, (old, new) in pairs if old != new), min(len(held), len(window) - count))
        if shared < len(held):
            try:
                cache.crop(shared - len(held))
            except RuntimeError:  # a sliding window or a recurrent state cannot go back
                shared = 0
        probs, cache = self._transformer.step(window[shared:], cache if shared else None, count)
        self._idle[:] = [(window, cache)] * (cache is not None)
        return probs
