"""Byte-level BPE, which spells any text without loss."""

from pathlib import Path

from tokenizers import Tokenizer, models, pre_tokenizers, trainers


def train_bpe(text: str, size: int, folder: Path) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(text.splitlines(keepends=True), trainer)
    tokenizer.save(str(folder / "bpe.json"))
    return tokenizer


def load_bpe(folder: Path) -> Tokenizer:
    return Tokenizer.from_file(str(folder / "bpe.json"))


def encode(tokenizer: Tokenizer, text: str) -> list[int]:
    return [piece for line in text.splitlines(keepends=True) for piece in tokenizer.encode(line).ids]
