"""A network as the settings and tensors of a model file, and back from every format so far."""

import json
import zlib
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from wholeword.network.network import Network
from wholeword.network.weights import layout
from wholeword.settings import Settings
from wholeword.text.alphabet import Alphabet
from wholeword.text.followers import MOST_ENTRIES, Followers
from wholeword.text.vocabulary import Vocabulary

FORMAT_VERSION = 2

Tensors = dict[str, np.ndarray]

_VOCABULARY = "vocabulary"  # JSON, kept as a tensor because a safetensors header has a size limit
_FOLLOWERS = "followers"
_FOLLOWER = np.dtype([("word", "<u4"), ("phrase", "<u4"), ("count", "<u2")])
_MOST_VOCABULARY_EXPANSION = 200  # real ones expand about threefold


def encode(network: Network) -> tuple[dict[str, Any], Tensors]:
    vocabulary = network.vocabulary
    words = {
        "counts": dict(vocabulary.counts),
        "lexicon": vocabulary.lexicon,
        "affixes": vocabulary.affixes,
        "characters": vocabulary.alphabet.characters,
    }
    text = json.dumps(words, ensure_ascii=False, separators=(",", ":"))
    tensors = {name: _narrowed(weight) for name, weight in network.weights.items()}
    tensors[_VOCABULARY] = _squeezed(text.encode("utf-8", "surrogatepass"))
    if network.followers:
        tensors[_FOLLOWERS] = _encode_followers(network.followers)
    return asdict(network.settings), tensors


def decode(version: int, options: dict[str, Any], tensors: Tensors) -> Network:
    """Raises ValueError, or whatever a missing or mistyped part leads to."""
    packed = tensors.pop(_VOCABULARY)
    if version == 1:
        options, text = options | {"memory": 0, "followers": False}, packed.tobytes()
    else:
        text = _expanded(packed, _MOST_VOCABULARY_EXPANSION * len(packed))
    settings = replace(Settings(**options), without=tuple(options["without"]))
    words = json.loads(text.decode("utf-8", "surrogatepass"))
    vocabulary = Vocabulary(words["counts"], words["lexicon"], words["affixes"], Alphabet(words["characters"]))
    followers = _decode_followers(tensors.pop(_FOLLOWERS), vocabulary) if settings.has_followers else None
    weights = {name: tensor.astype(np.float32) for name, tensor in tensors.items()}
    shapes = {name: start.shape for name, start in layout(settings, vocabulary).items()}
    if shapes != {name: weight.shape for name, weight in weights.items() if np.isfinite(weight).all()}:
        raise ValueError("the weights do not fit the settings")
    return Network(settings, vocabulary, weights, followers)


def _narrowed(weight: np.ndarray) -> np.ndarray:
    """Half precision, where that loses nothing."""
    half = weight.clip(-6e4, 6e4).astype(np.float16)
    return half if np.array_equal(half, weight) else weight


def _encode_followers(followers: Followers) -> np.ndarray:
    """Each entry's two halves as steps from those before, and its count; then byte plane by byte plane."""
    rows = np.empty(len(followers.entries), _FOLLOWER)
    for name, half in zip(
        ("word", "phrase"), followers.entries.astype("<u8").view("<u4").reshape(-1, 2).T, strict=True
    ):
        rows[name] = np.diff(half, prepend=np.uint32(0))
    rows["count"] = followers.counts[0]
    return _squeezed(rows.view(np.uint8).reshape(len(rows), -1).T.tobytes())


def _decode_followers(packed: np.ndarray, vocabulary: Vocabulary) -> Followers:
    planes = np.frombuffer(_expanded(packed, sum(MOST_ENTRIES) * _FOLLOWER.itemsize), np.uint8)
    rows = np.stack(list(planes.reshape(_FOLLOWER.itemsize, -1)), 1).view(_FOLLOWER)[:, 0]
    halves = np.empty((len(rows), 2), "<u4")
    for name, half in zip(("word", "phrase"), halves.T, strict=True):
        np.cumsum(rows[name], dtype=np.uint32, out=half)
    entries = halves.view("<u8")[:, 0]
    if halves[:, 0].max() >= len(vocabulary.counts) or (entries[1:] <= entries[:-1]).any():
        raise ValueError("the followers do not fit the vocabulary")
    return Followers(entries, rows["count"][None].copy(), vocabulary.is_rare)


def _squeezed(data: bytes) -> np.ndarray:
    return np.frombuffer(zlib.compress(data), np.uint8)


def _expanded(packed: np.ndarray, most_bytes: int) -> bytes:
    reader = zlib.decompressobj()
    data = reader.decompress(packed.tobytes(), most_bytes + 1)
    if not reader.eof:
        raise ValueError("a part is cut short, or too large")
    return data
