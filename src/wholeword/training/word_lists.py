"""What word lists give to training: frequencies, counts for the user's own words, and a text if there is no other."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Self

import numpy as np

from wholeword.io.files import PathLike
from wholeword.io.word_lists import language_list, read_counts
from wholeword.model import Model
from wholeword.text.case import fold
from wholeword.text.compounds import COMPOUND
from wholeword.text.frequencies import Frequencies
from wholeword.text.offensive import offensive_in
from wholeword.text.tokenizer import is_token, is_unspaced, is_word, tokenize

_SHORTEST_TEXT = 100_000  # words that a user's counts are taken to come from
_BROAD = 10_000  # words, from which a user's lists say something of the language
_MOST_OWN = 50_000  # words that count as seen
_DRAWN_WORDS = 150_000
_COMMON = 3  # times in that text
_REPEATS = 0.06  # the chance that a drawn text takes up some earlier words
_NEAREST, _FARTHEST = 15, 1000  # words back


@dataclass(frozen=True)
class WordLists:
    language: str = ""
    general: Mapping[str, float] = field(default_factory=dict)  # the language's words, and their frequencies
    own: Counter[str] = field(default_factory=Counter)  # the user's words or phrases, as they are written
    credits: tuple[str, ...] = ()

    @classmethod
    def read(cls, language: str | None, paths: Iterable[PathLike], encoding: str | None) -> Self:
        own = sum((read_counts(path, encoding) for path in paths), Counter[str]())
        credits = (f"the user's own, of {len(own):,} words",) * bool(own)
        if language is None:
            return cls(own=own, credits=credits)
        language, general, credit = language_list(language)
        return cls(language, general, own, (credit, *credits))

    def __bool__(self) -> bool:
        return bool(self.general or self.own)

    def entries(self) -> Iterator[tuple[str, float]]:
        total = max(self.own.total(), _SHORTEST_TEXT)
        return chain(self.general.items(), ((entry, count / total) for entry, count in self.own.items()))

    def frequencies(self, earlier: Frequencies | None = None) -> Frequencies | None:
        """With those that a model has already. A few names would only teach the speller to distrust its lists."""
        if not (self.general or len(self.own) >= _BROAD or (earlier and self.own)):
            return earlier
        found: dict[str, float] = {}
        for entry, frequency in self.entries():
            for token in filter(is_word, tokenize(fold(entry))):
                key = " " + token.removeprefix(" ")
                found[key] = found.get(key, 0) + frequency
        for word, frequency in earlier.commonest(len(earlier.words)).items() if earlier else ():
            found[word] = max(frequency, found.get(word, 0))
        return Frequencies.of(found)

    @cached_property
    def seen(self) -> dict[str, None]:
        """The tokens of the user's words, which count as if the text had each once."""
        cased = [word for word in islice(self.general, _MOST_OWN) if word[0].isupper()]  # English "I"
        entries = [*cased, *(entry for entry, _ in self.own.most_common(_MOST_OWN))]
        tokens = (token for entry in entries for token in tokenize(" " + entry))
        return dict.fromkeys(token for token in tokens if is_token(token) and not offensive_in(self.language)(token))

    @property
    def compounds(self) -> list[str]:
        return COMPOUND.findall("\n".join(entry for entry, _ in self.own.most_common(_MOST_OWN)))

    def drawn_text(self, seed: int) -> str:
        """Listed words in random order, from which a network learns spaces, capitals, and that words come again."""
        rng, is_offensive = random.Random(seed), offensive_in(self.language)
        entries = [pair for pair in self.entries() if is_word(pair[0])]
        frequencies = np.array([frequency for _, frequency in entries])
        expected = _DRAWN_WORDS * frequencies / frequencies.sum()
        # Chance would shuffle the common words' ranks. For rare ones it teaches that having come once means little.
        counts = np.where(expected > _COMMON, expected.round(), np.random.default_rng(seed).poisson(expected))
        draws = np.repeat(np.arange(len(entries)), counts.astype(int)).tolist()
        pool = [word for row in draws if not is_offensive(word := entries[row][0])]
        rng.shuffle(pool)
        words: list[str] = []
        for word in pool:
            words.append(word)
            if rng.random() < _REPEATS:
                first = max(0, len(words) - int(_NEAREST * (_FARTHEST / _NEAREST) ** rng.random()))
                words += words[first : first + rng.randint(1, 3)]
        space, comma, stops = (
            ("", "，", "。。。？！") if 2 * sum(map(is_unspaced, pool)) > len(pool) else (" ", ",", "...?!")
        )
        sentences, first = [], 0
        while own := words[first : (first := first + rng.randint(2, 14))]:
            sentence = space.join(word + comma * (rng.random() < 0.05) for word in own).removesuffix(comma)
            sentences.append(sentence[0].title() + sentence[1:] + rng.choice(stops) + rng.choice([space, "\n"]))
        return "".join(sentences)


def kept_words(base: Model | None) -> list[str]:
    """Of a model that had no text, only what its lists cannot give again: the rest was drawn from them."""
    if not base:
        return []
    vocabulary = base.network.vocabulary
    if has_text(base) or not vocabulary.listed:
        return vocabulary.words
    cased = (word for word in vocabulary.words if word != word.lower() and word.strip() not in vocabulary.openers)
    return [word for word in cased if vocabulary.count_of(word.strip()) > vocabulary.count_of(word.strip().lower())]


def has_text(model: Model) -> bool:
    return model.record.get("training_tokens") != 0
