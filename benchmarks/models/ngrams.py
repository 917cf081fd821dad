"""KenLM on characters or on BPE pieces. The text is one sentence, so that context runs across line ends."""

import json
import math
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import kenlm

from benchmarks.models.subwords import encode, load_bpe, train_bpe


def _speller(folder: Path, pieces: int | None) -> Callable[[str], list[int]]:
    """Text to numbers. A character that training never had is spelled in bytes, so nothing is unknown."""
    if pieces:
        tokenizer = load_bpe(folder)
        return lambda text: encode(tokenizer, text)
    numbers = {char: [256 + row] for row, char in enumerate(json.loads((folder / "characters.json").read_bytes()))}
    return lambda text: [number for char in text for number in numbers.get(char) or char.encode()]


def train(text: Path, folder: Path, order: int, pieces: int | None = None) -> None:
    content = text.read_text("utf-8")
    if pieces:
        symbols = train_bpe(content, pieces, folder).get_vocab_size()
    else:
        (folder / "characters.json").write_text(json.dumps(sorted(set(content))), "ascii")
        symbols = 256
    names = [str(number) for number in range(max(symbols, 256 + len(set(content))))]
    # Every symbol occurs once more, so that none is left to <unk>.
    sentence = " ".join(names[number] for number in [*_speller(folder, pieces)("\n" + content), *range(symbols)])
    estimate(sentence + "\n", order, folder)


def estimate(sentences: str, order: int, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        arpa = Path(scratch, "model.arpa")
        command = ["lmplz", "-o", str(order), "-S", "1G", "-T", scratch, "--discount_fallback", "--arpa", arpa]
        subprocess.run(command, input=sentences.encode(), check=True, capture_output=True)
        subprocess.run(["build_binary", arpa, folder / "model"], check=True, capture_output=True)


def load(folder: Path, order: int, pieces: int | None = None) -> Callable[[str], float]:
    model, spell = kenlm.Model(str(folder / "model")), _speller(folder, pieces)

    def bits(text: str) -> float:
        # `score` adds in single precision, which a long text would overwhelm.
        _, *scores = model.full_scores(" ".join(map(str, spell("\n") + spell(text))), eos=False)
        return -sum(log10_prob for log10_prob, _, _ in scores) * math.log2(10)

    return bits
