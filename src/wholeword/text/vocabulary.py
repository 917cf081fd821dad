"""What a model remembers of its training words: their counts, the lexicon, the alphabet and the affixes."""

import struct
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import regex
from numpy.typing import NDArray

from wholeword.text.alphabet import Alphabet, Ints
from wholeword.text.case import Case, fold, key_of
from wholeword.text.compounds import Compounds
from wholeword.text.conventions import Conventions
from wholeword.text.frequencies import Frequencies
from wholeword.text.hashing import Hashes, hash_text, hash_untrained
from wholeword.text.tokenizer import Tokenizer
from wholeword.text.typography import Typography
from wholeword.text.unigrams import Unigrams

_MIN_LEXICON_COUNT = 3
_MIN_AFFIX_COUNT = 6
_MIN_CHARACTER_COUNT = 20
_SUFFIXES = (1, 2, 3, 4)
_PREFIXES = (2, 4, 6)
AFFIX_SLOTS = 2 + len(_SUFFIXES) + len(_PREFIXES)
_NUMBERS = struct.Struct(f"{6 + AFFIX_SLOTS}q")
_WORD_CLASSES = 512
_ENDING_CLASSES = 255
_LISTED_TOKENS, _LISTED_WORDS = 1_000_000, 20_000  # for the alphabet, the lists count as a text of these
_TELLING_WORDS = 500  # in a lexicon that shows its language's letters
_INFLECTED, _MOST_NAMES = regex.compile(r" ?\p{Lu}\p{Ll}{3,}['’]"), 500
_MOST_KEPT = 400_000  # words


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
    hashes: Hashes  # the same where it has a place, and otherwise `hash_untrained`
    keys: Hashes  # whatever their case and space
    classes: Ints  # [tokens, 2]: see `Vocabulary.classes_of`
    affix_rows: Ints  # [tokens, AFFIX_SLOTS]; the row after the last affix fills the empty slots


@dataclass(frozen=True, eq=False)
class Vocabulary:
    counts: Mapping[str, int]  # every training token
    lexicon: Sequence[str]  # sorted, so that the words with one prefix are one slice
    affixes: Sequence[str]
    alphabet: Alphabet
    listed: Frequencies | None = None
    listed_weight: float = 0.0  # the tokens of training text that the lists count as
    language: str = ""  # if it was given
    compounds: Mapping[str, int] = field(default_factory=dict)  # hyphenated words and addresses, with their counts
    openers: frozenset[str] = frozenset()  # words that mostly have a capital, but only as they open sentences

    @classmethod
    def build(
        cls, counts: Mapping[str, int], lexicon_size: int, affix_count: int, listed: Frequencies | None = None
    ) -> Self:
        commonest = Counter(counts).most_common(lexicon_size)
        lexicon = [word for word, count in commonest if count >= _MIN_LEXICON_COUNT]
        lexicon = lexicon or [word for word, _ in commonest[:1]]
        seen: Counter[str] = Counter()
        for word, count in counts.items():
            for affix in affixes_of(word):
                seen[affix] += count
        affixes = [affix for affix, count in seen.most_common(affix_count) if count >= _MIN_AFFIX_COUNT]
        written = Counter(counts)
        if listed:
            written.update({word: round(_LISTED_TOKENS * own) for word, own in listed.commonest(_LISTED_WORDS).items()})
        # In a short text a character is worth a symbol sooner.
        min_count = min(_MIN_CHARACTER_COUNT, 1 + sum(counts.values()) // 10_000)
        return cls(counts, sorted(lexicon), affixes, Alphabet.for_words(written, min_count), listed)

    def ids_of(self, texts: Sequence[str]) -> Ints:
        """Each token's place in `words`, or −1."""
        ids = self.ids
        return np.array([ids.get(text, -1) for text in texts], np.int64)

    def tokens(self, texts: Sequence[str]) -> Tokens:
        kept = self._kept_numbers
        packed = b"".join([kept.get(text) or self._numbers_of(text) for text in texts])
        numbers = np.frombuffer(packed, np.int64).reshape(-1, 6 + AFFIX_SLOTS)
        ids, lexicon_rows, hashes, keys = numbers[:, :4].T.copy()
        classes, affix_rows = numbers[:, 4:6].copy(), numbers[:, 6:].copy()
        return Tokens(texts, ids, lexicon_rows, hashes.view(np.uint64), keys.view(np.uint64), classes, affix_rows)

    def tokens_at(self, ids: Ints) -> Tokens:
        return self.tokens(list(map(self.words.__getitem__, ids.tolist())))

    def classes_of(self, token: str) -> tuple[int, int]:
        """A common word's own class, or else its ending's; and its ending's, or else its own. Class 0 is the rest."""
        index, key = self._class_index, key_of(token)
        own, ending = index.get("=" + key, 0), index.get(">" + key[-2:], 0)
        return own or ending, ending or own

    def has_seen(self, word: str) -> bool:
        """Whether the training text had this word, in any case."""
        return all(fold(token) in self.spellings for token in self.tokenizer.tokenize(self.typography.plain(word)))

    def is_common(self, word: str) -> bool:
        """Whether the lexicon has it, with or without a space."""
        return " " + word in self._lexicon_index or word in self._lexicon_index

    def count_of(self, word: str) -> int:
        """With or without a space."""
        return self.counts.get(" " + word, 0) + self.counts.get(word, 0)

    def knows(self, word: str) -> bool:
        """Whether the training text has it, as it is or in small letters, or the word lists do. It needs no table."""
        return bool(self.count_of(word) or self.count_of(word.lower())) or word in (self.listed or ())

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

    @property
    def tokenizer(self) -> Tokenizer:
        return self.alphabet.tokenizer

    @cached_property
    def case(self) -> Case:
        return Case.of(
            self.language, self.lexicon if len(self.lexicon) > _TELLING_WORDS else self.words, self.alphabet.characters
        )

    @cached_property
    def by_capitals(self) -> dict[str, tuple[str, ...]]:
        """For each `Case.key`, the ways in which the training text wrote it."""
        found: dict[str, tuple[str, ...]] = {}
        for words in self.spellings.values():
            for word in words:
                key = self.case.key(word)
                found[key] = (*found.get(key, ()), word)
        return found

    @cached_property
    def inflected_names(self) -> list[str]:
        """The starts of tokens such as " Ankara'da", through the apostrophe; the commonest first."""
        tokens = sorted(filter(_INFLECTED.match, self.counts), key=lambda token: -self.counts[token])
        return list(dict.fromkeys(match[0] for match in map(_INFLECTED.match, tokens) if match))[:_MOST_NAMES]

    @cached_property
    def indexed_compounds(self) -> Compounds:
        return Compounds(self.compounds)

    @cached_property
    def conventions(self) -> Conventions:
        return Conventions.of(self.counts)

    @cached_property
    def typography(self) -> Typography:
        return Typography(self.counts)

    @cached_property
    def unigrams(self) -> Unigrams:
        return Unigrams(self.counts, self.listed, self.listed_weight)

    @cached_property
    def prior_counts(self) -> np.ndarray | float:
        """What the word lists add to the count of each of `words`. They have a word in its usual form."""
        if not (listed := self.listed):
            return 0.0
        return np.array([self.listed_weight * listed.frequency(w) * (w == " " + key_of(w)) for w in self.words])

    @cached_property
    def likely_language(self) -> str:
        """The one that was given, or else a guess from the letters of the common words."""
        import chardet

        common = " ".join(self.lexicon or self.words[:: len(self.words) // 2000 + 1])
        return self.language or chardet.detect(common.encode("utf-8", "replace"))["language"] or ""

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
    def lexicon_rows(self) -> Ints:
        """For each of `words`, as in `Tokens`."""
        rows = np.full(len(self.words), len(self.lexicon))
        rows[self.ids_of(self.lexicon)] = np.arange(len(self.lexicon))
        return rows

    @cached_property
    def is_rare(self) -> NDArray[np.bool_]:
        """For each of `words`, whether it is outside the lexicon."""
        return np.asarray(self.lexicon_rows == len(self.lexicon))

    @cached_property
    def counts_by_id(self) -> Ints:
        return np.fromiter(map(self.counts.__getitem__, self.words), np.int64, len(self.words))

    @property
    def class_count(self) -> int:
        return 1 + len(self._class_index)

    @cached_property
    def _class_index(self) -> dict[str, int]:
        """The affixes are in order of frequency."""
        words = [affix for affix in self.affixes if affix[:1] == "="][:_WORD_CLASSES]
        endings = [affix for affix in self.affixes if affix[:1] == ">" and len(affix) == 3][:_ENDING_CLASSES]
        return {affix: number for number, affix in enumerate(dict.fromkeys(words + endings), 1)}

    @cached_property
    def _lexicon_index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.lexicon)}

    @cached_property
    def _affix_index(self) -> dict[str, int]:
        return {affix: row for row, affix in enumerate(self.affixes)}

    @cached_property
    def _kept_numbers(self) -> dict[str, bytes]:
        """Of the training words that have been read so far. Of any other word nothing is kept."""
        return {}

    def _numbers_of(self, token: str) -> bytes:
        index, own = self._affix_index, self.ids.get(token, -1)
        rows = [row for row in map(index.get, affixes_of(token)) if row is not None]
        rows += [len(index)] * (AFFIX_SLOTS - len(rows))
        hashes = own if own >= 0 else hash_untrained(token), hash_text(key_of(token))
        lexicon_row = self._lexicon_index.get(token, len(self.lexicon))
        numbers = _NUMBERS.pack(own, lexicon_row, *hashes, *self.classes_of(token), *rows)
        if own >= 0 and len(self._kept_numbers) < _MOST_KEPT:
            self._kept_numbers[self.words[own]] = numbers
        return numbers
