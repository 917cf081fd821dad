"""What a model remembers of its training words: their counts, the lexicon, the alphabet and the affixes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wholeword.text.alphabet import Alphabet, Ints
from wholeword.text.case import fold
from wholeword.text.conventions import Conventions
from wholeword.text.hashing import Hashes, hash_token
from wholeword.text.tokenizer import tokenize
from wholeword.text.typography import Typography
from wholeword.text.unigrams import Unigrams

_MIN_LEXICON_COUNT = 3
_MIN_AFFIX_COUNT = 6
_MIN_CHARACTER_COUNT = 20
_SUFFIXES = (1, 2, 3, 4)
_PREFIXES = (2, 4, 6)
AFFIX_SLOTS = 2 + len(_SUFFIXES) + len(_PREFIXES)


def affixes_of(token: str) -> list[str]:
    """What the reader sees of a token: its shape, its folded form, its last letters and its first."""
    word = token.removeprefix(" ")
    case = "0" if word.isdigit() else "A" if word.isupper() else "Aa" if word[:1].isupper() else "a"
    folded = fold(word)
    affixes = [f"#{case}{len(token) - len(word)}", "=" + folded]
    affixes += [">" + folded[-length:] for length in _SUFFIXES if length < len(folded)]
    affixes += ["<" + folded[:length] for length in _PREFIXES if length < len(folded)]
    return affixes


class Tokens(NamedTuple):
    """Some tokens as numbers."""

    texts: Sequence[str]
    ids: Ints  # places in the vocabulary's words, or −1
    lexicon_rows: Ints  # the row after the last, for a token outside the lexicon
    hashes: Hashes
    keys: Hashes  # whatever their case and space
    affix_rows: Ints  # [tokens, AFFIX_SLOTS]; the row after the last affix fills the empty slots


@dataclass(frozen=True, eq=False)
class Vocabulary:
    counts: Mapping[str, int]  # every training token
    lexicon: Sequence[str]  # sorted, so that the words with one prefix are one slice
    affixes: Sequence[str]
    alphabet: Alphabet

    @classmethod
    def build(cls, counts: Mapping[str, int], lexicon_size: int, affix_count: int) -> Self:
        commonest = Counter(counts).most_common(lexicon_size)
        lexicon = [word for word, count in commonest if count >= _MIN_LEXICON_COUNT]
        lexicon = lexicon or [word for word, _ in commonest[:1]]
        seen: Counter[str] = Counter()
        for word, count in counts.items():
            for affix in affixes_of(word):
                seen[affix] += count
        affixes = [affix for affix, count in seen.most_common(affix_count) if count >= _MIN_AFFIX_COUNT]
        # In a short text a character is worth a symbol sooner.
        min_count = min(_MIN_CHARACTER_COUNT, 1 + sum(counts.values()) // 10_000)
        return cls(counts, sorted(lexicon), affixes, Alphabet.for_words(counts, min_count))

    def ids_of(self, texts: Sequence[str]) -> Ints:
        """Each token's place in `words`, or −1."""
        ids = self.ids
        return np.array([ids.get(text, -1) for text in texts], np.int64)

    def tokens(self, texts: Sequence[str], ids: Ints | None = None) -> Tokens:
        """The numbers of training words are worked out once. Of any other word nothing is kept."""
        ids = self.ids_of(texts) if ids is None else ids
        table, is_kept = self._numbers
        missing = np.logical_not(is_kept.take(ids)).nonzero()[0].tolist()
        numbers = table.take(ids, 0)
        if missing:
            found = {text: self._numbers_of(text) for text in {texts[place] for place in missing}}
            numbers[missing] = [found[texts[place]] for place in missing]
            new = np.compress(ids[missing] >= 0, missing)
            table[ids[new]], is_kept[ids[new]] = numbers[new], True
        lexicon_rows, hashes, keys = numbers[:, :3].T.copy()
        return Tokens(texts, ids, lexicon_rows, hashes.view(np.uint64), keys.view(np.uint64), numbers[:, 3:].copy())

    def tokens_at(self, ids: Ints) -> Tokens:
        words = self.words
        return self.tokens([words[at] for at in ids.tolist()], ids)

    def has_seen(self, word: str) -> bool:
        """Whether the training text had this word, in any case."""
        return all(fold(token) in self.spellings for token in tokenize(self.typography.plain(word)))

    def is_common(self, word: str) -> bool:
        """Whether the lexicon has it, with or without a space."""
        return " " + word in self._lexicon_index or word in self._lexicon_index

    def space_between(self, previous: str, word: str) -> str:
        return self.conventions.space_between(self.counts, previous, word)

    @cached_property
    def words(self) -> list[str]:
        """Sorted, like the lexicon."""
        return sorted(self.counts)

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @cached_property
    def spellings(self) -> dict[str, tuple[str, ...]]:
        """For each folded word, the ways in which the training text wrote it."""
        found: dict[str, tuple[str, ...]] = {}
        for word in dict.fromkeys(token.removeprefix(" ") for token in self.counts):
            key = fold(word)
            found[key] = (*found.get(key, ()), word)
        return found

    @cached_property
    def conventions(self) -> Conventions:
        return Conventions.of(self.counts)

    @cached_property
    def typography(self) -> Typography:
        return Typography(self.counts)

    @cached_property
    def unigrams(self) -> Unigrams:
        return Unigrams(self.counts)

    @cached_property
    def characters(self) -> str:
        """All that the training text had, sorted; the alphabet has only the frequent ones."""
        return "".join(sorted(set("".join(self.words))))

    @cached_property
    def frequencies(self) -> tuple[Ints, np.ndarray]:
        """Every id, and its share of the training text."""
        return np.arange(len(self.words)), self.counts_by_id / self.counts_by_id.sum()

    @cached_property
    def rare_entropy(self) -> float:
        """In bits, of the training tokens outside the lexicon."""
        counts = self.counts_by_id[self.is_rare & (self.counts_by_id > 0)]
        return float(-(counts / counts.sum() * np.log2(counts / counts.sum())).sum())

    @cached_property
    def lexicon_tokens(self) -> Tokens:
        return self.tokens(self.lexicon)

    @cached_property
    def is_rare(self) -> NDArray[np.bool_]:
        """For each of `words`, whether it is outside the lexicon."""
        return ~np.bincount(self.ids_of(self.lexicon), minlength=len(self.words)).astype(bool)

    @cached_property
    def counts_by_id(self) -> Ints:
        return np.fromiter(map(self.counts.__getitem__, self.words), np.int64, len(self.words))

    @cached_property
    def _lexicon_index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.lexicon)}

    @cached_property
    def _affix_index(self) -> dict[str, int]:
        return {affix: row for row, affix in enumerate(self.affixes)}

    @cached_property
    def _numbers(self) -> tuple[Ints, NDArray[np.bool_]]:
        """A row for each word, and whether it has been filled. The last, at −1, never is."""
        return np.zeros((len(self.words) + 1, 3 + AFFIX_SLOTS), np.int64), np.zeros(len(self.words) + 1, bool)

    def _numbers_of(self, token: str) -> list[int]:
        index = self._affix_index
        rows = [index[affix] for affix in affixes_of(token) if affix in index]
        rows += [len(index)] * (AFFIX_SLOTS - len(rows))
        return [self._lexicon_index.get(token, len(self.lexicon)), *hash_token(token), *rows]
