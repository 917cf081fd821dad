"""A network as the settings and tensors of a model file, and back from every format so far."""

import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from wholeword.counts.ngrams import LARGEST_SCALE, MOST_ENTRIES, NGrams
from wholeword.counts.skipgrams import SKIP_TABLES
from wholeword.network.network import Network
from wholeword.network.weights import layout
from wholeword.pretrained.attached import PLACE_FACTS, WORD_FACTS, Pretrained
from wholeword.settings import Settings
from wholeword.text.alphabet import SPACE, SYMBOL_BITS, Alphabet
from wholeword.text.frequencies import Frequencies
from wholeword.text.tokenizer import MAX_LETTERS, Tokenizer
from wholeword.text.vocabulary import Vocabulary

FORMAT_VERSION = 3

Tensors = dict[str, np.ndarray]

_VOCABULARY = "vocabulary"  # JSON, kept as a tensor because a safetensors header has a size limit
_NGRAMS = "followers"
_SKIPGRAMS = "skipgrams"
_LISTED, _CENTIBELS = "listed.words", "listed.centibels"
_PRETRAINED_TEXTS = "name", "revision", "primer"
_PRETRAINED_ARRAYS = "wholeness", "share_weights", "word_weights"
_FIRST_TOKENIZER = {"joiners": "'’", "extenders": "", "hebrew_quote": False, "emoji": False}  # of formats 1 and 2
_MOST_JOINERS = 100
_SCALES = ".scales"  # of an 8-bit matrix's rows
_SMALLEST_EIGHT_BIT = 4096  # weights; a smaller matrix would save nothing worth its precision
_PLANES = 10  # bytes of a follower: its word, its phrase and its count
_MOST_VOCABULARY_EXPANSION = 200  # real ones expand about threefold


def encode(network: Network, eight_bit: bool = False) -> tuple[dict[str, Any], Tensors]:
    vocabulary = network.vocabulary
    words = {
        "counts": dict(vocabulary.counts),
        "lexicon": vocabulary.lexicon,
        "affixes": vocabulary.affixes,
        "characters": vocabulary.alphabet.characters,
        "language": vocabulary.language,
        "listed_weight": vocabulary.listed_weight,
        "tokenizer": asdict(vocabulary.tokenizer),
        "compounds": dict(vocabulary.compounds),
        "openers": sorted(vocabulary.openers),
    }
    text = json.dumps(words, ensure_ascii=False, separators=(",", ":"))
    tensors: Tensors = {}
    for name, weight in network.weights.items():
        if eight_bit and weight.ndim == 2 and weight.size >= _SMALLEST_EIGHT_BIT:
            scales = np.maximum(np.abs(weight).max(1, keepdims=True) / 127, np.finfo(np.float32).tiny)
            tensors |= {name: np.rint(weight / scales).astype(np.int8), name + _SCALES: scales}
        else:
            tensors[name] = _narrowed(weight)
    tensors[_VOCABULARY] = _squeezed(text.encode("utf-8", "surrogatepass"))
    if network.ngrams:
        tensors[_NGRAMS] = _encode_ngrams(network.ngrams)
    if network.skipgrams is not None:
        tensors[_SKIPGRAMS] = _squeezed(network.skipgrams.tobytes(), zlib.Z_RLE)
    if listed := vocabulary.listed:
        tensors[_LISTED] = _squeezed("".join(listed.words).encode("utf-8", "surrogatepass"))
        tensors[_CENTIBELS] = _squeezed(listed.centibels.astype("<u2").tobytes())
    options = asdict(network.settings)
    if pretrained := network.pretrained:
        options["pretrained"] = {name: getattr(pretrained, name) for name in _PRETRAINED_TEXTS}
        tensors |= {f"pretrained.{name}": getattr(pretrained, name) for name in _PRETRAINED_ARRAYS}
    return options, tensors


def decode(version: int, options: dict[str, Any], tensors: Tensors) -> Network:
    """Raises ValueError, or whatever a missing or mistyped part leads to."""
    if version == 1:
        options = options | {"memory": 0, "followers": False}
    if version <= 2:
        options = options | {"crf_floor": 0}
    pretrained = _decode_pretrained(options.pop("pretrained"), tensors) if "pretrained" in options else None
    settings = replace(Settings(**options), without=tuple(options["without"]))
    with ThreadPoolExecutor(1) as pool:  # zlib lets the rest go on meanwhile
        unpacking = pool.submit(_decode_ngrams, tensors.pop(_NGRAMS)) if settings.has_ngrams else None
        vocabulary = _decode_vocabulary(tensors.pop(_VOCABULARY), version, _decode_listed(tensors))
        skipgrams = _decode_skipgrams(tensors.pop(_SKIPGRAMS), vocabulary) if settings.has_skipgrams else None
        weights = _decode_weights(tensors)
        shapes = {name: start.shape for name, start in layout(settings, vocabulary).items()}
        if shapes != {name: weight.shape for name, weight in weights.items() if np.isfinite(weight).all()}:
            raise ValueError("the weights do not fit the settings")
        ngrams = NGrams(*unpacking.result(), vocabulary.is_rare) if unpacking else None
    if ngrams and ngrams.entries.astype(np.uint32).max() >= len(vocabulary.counts):
        raise ValueError("the n-grams do not fit the vocabulary")
    return Network(settings, vocabulary, weights, ngrams, skipgrams, pretrained=pretrained)


def _decode_pretrained(texts: dict[str, str], tensors: Tensors) -> Pretrained:
    arrays = {name: tensors.pop(f"pretrained.{name}") for name in _PRETRAINED_ARRAYS}
    shapes = [array.shape for array in arrays.values() if np.isfinite(array).all()]
    if shapes[1:] != [(PLACE_FACTS,), (WORD_FACTS,)] or len(shapes[0]) != 1:
        raise ValueError("the pretrained model's weights do not fit")
    name, revision, primer = (str(texts[name]) for name in _PRETRAINED_TEXTS)
    return Pretrained(name, revision, primer, *arrays.values())


def _decode_listed(tensors: Tensors) -> Frequencies | None:
    if (packed := tensors.pop(_LISTED, None)) is None:
        return None
    text = _expanded(packed, _MOST_VOCABULARY_EXPANSION * len(packed)).decode("utf-8", "surrogatepass")
    words = text.replace(" ", "\n ").split("\n")[1:]
    centibels = np.frombuffer(_expanded(tensors.pop(_CENTIBELS), 2 * len(words)), "<u2")
    if len(centibels) != len(words) or max(map(len, words)) > 2 * MAX_LETTERS:
        raise ValueError("the word lists do not fit their frequencies")
    return Frequencies(words, centibels)


def _decode_skipgrams(packed: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    size = vocabulary.class_count
    return np.frombuffer(bytearray(_expanded(packed, SKIP_TABLES * size**2)), np.int8).reshape(
        1, SKIP_TABLES, size, size
    )


def _decode_weights(tensors: Tensors) -> Tensors:
    weights = {name: tensor.astype(np.float32) for name, tensor in tensors.items() if not name.endswith(_SCALES)}
    for name in weights:
        if tensors[name].dtype == np.int8:
            weights[name] *= tensors[name + _SCALES]
    return weights


def _decode_vocabulary(packed: np.ndarray, version: int, listed: Frequencies | None) -> Vocabulary:
    text = packed.tobytes() if version == 1 else _expanded(packed, _MOST_VOCABULARY_EXPANSION * len(packed))
    words = json.loads(text.decode("utf-8", "surrogatepass"))
    if max(map(len, words["counts"])) > 2 * MAX_LETTERS or SPACE + len(words["characters"]) > 2**SYMBOL_BITS:
        raise ValueError("a word or the alphabet is too long")
    # Kernels check no bounds, so whatever they index by is checked here.
    if words["lexicon"] != sorted(words["counts"].keys() & words["lexicon"]) or not words["characters"].startswith(" "):
        raise ValueError("the lexicon or the alphabet does not fit the words")
    tokenizer = Tokenizer(**words.get("tokenizer", _FIRST_TOKENIZER))
    if not 0 < len(tokenizer.joiners + "") < _MOST_JOINERS or len(tokenizer.extenders + "") > _MOST_JOINERS:
        raise ValueError("the tokenizer has too many rules")
    return Vocabulary(
        words["counts"],
        words["lexicon"],
        words["affixes"],
        Alphabet(words["characters"], tokenizer=tokenizer),
        listed,
        float(words.get("listed_weight", 0)),
        str(words.get("language", "")),
        dict(words.get("compounds", {})),
        frozenset(words.get("openers", ())),
    )


def _narrowed(weight: np.ndarray) -> np.ndarray:
    """Half precision, where that loses nothing."""
    half = weight.clip(-6e4, 6e4).astype(np.float16)
    return half if np.array_equal(half, weight) else weight


def _encode_ngrams(ngrams: NGrams) -> np.ndarray:
    """Each entry's two halves as steps from those before, and its count; all stored byte plane by byte plane."""
    halves = ngrams.entries.astype("<u8").view("<u4").reshape(-1, 2)
    columns = np.diff(halves, axis=0, prepend=np.zeros((1, 2), "<u4")), ngrams.counts.T.astype("<u2", order="C")
    return _squeezed(np.hstack([column.view(np.uint8) for column in columns]).T.tobytes())


def _decode_ngrams(packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The entries and their counts."""
    planes = np.frombuffer(_expanded(packed, LARGEST_SCALE * sum(MOST_ENTRIES) * _PLANES), np.uint8).reshape(
        _PLANES, -1
    )
    halves, counts = np.stack(list(planes[:8]), 1).view("<u4"), np.stack(list(planes[8:]), 1).view("<u2")
    for half in halves.T:
        np.cumsum(half, out=half)
    entries = halves.view("<u8")[:, 0]
    if (entries[1:] <= entries[:-1]).any():
        raise ValueError("the n-grams are out of order")
    return entries, counts.T


def _squeezed(data: bytes, strategy: int = zlib.Z_DEFAULT_STRATEGY) -> np.ndarray:
    writer = zlib.compressobj(strategy=strategy)
    return np.frombuffer(writer.compress(data) + writer.flush(), np.uint8)


def _expanded(packed: np.ndarray, most_bytes: int) -> bytes:
    reader = zlib.decompressobj()
    data = reader.decompress(packed.tobytes(), most_bytes + 1)
    if not reader.eof:
        raise ValueError("a part is cut short, or too large")
    return data
