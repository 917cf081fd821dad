"""What a typist may have meant: the starts of known words, one slip and any accents away from what was typed."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import compress

from wholeword.inference.dynamic_vocabulary import Context
from wholeword.keyboard.known_prefixes import KnownPrefixes
from wholeword.text.case import fold, plain_letter
from wholeword.text.sorted_words import branches, span_of
from wholeword.text.vocabulary import Vocabulary

# The chance of each slip, at one place and with one letter.
_SWAPPED = 0.005
_MISSED = 0.005
_EXTRA = 0.0005
_WRONG = 0.0005
_ACCENT = 0.2
OTHER_FORM = 0.02  # another case or spacing

_FEWEST_LETTERS = 2  # for a slip; one more for a slip in the first letter
_MOST_MEANINGS = 6
_FEW_WORDS = 2000  # whose own characters are worth listing


def spacings(prefix: str) -> dict[str, float]:
    """What may stand before the typed letters, each with the chance that it was typed as in `prefix`."""
    return {" ": 1.0} if prefix.startswith(" ") else {"": 1.0, " ": OTHER_FORM}


def meanings(context: Context, vocabulary: Vocabulary, prefix: str, exact: Collection[str]) -> dict[str, float]:
    """The likeliest prefixes that lie outside the `exact` ones, each with the chance that it was typed as `prefix`."""
    typed, found = prefix.removeprefix(" "), dict[str, float]()
    spaces = spacings(prefix)
    known = KnownPrefixes(context, vocabulary)
    characters = vocabulary.characters + vocabulary.alphabet.characters
    for words in known.lists:
        own = "".join(sorted(set(characters if len(words) > _FEW_WORDS else "".join(words))))
        for space, chance in spaces.items():
            found |= {meant: chance * more for meant, more in near_prefixes(words, own, space, typed).items()}

    def worth(meant: str) -> float:
        return found[meant] * known.worth(meant)

    others = (meant for meant in found if not meant.startswith(tuple(exact)))
    return {meant: found[meant] for meant in sorted(others, key=worth, reverse=True)[:_MOST_MEANINGS]}


def near_prefixes(words: Sequence[str], characters: str, space: str, typed: str) -> dict[str, float]:
    """Walk down the sorted `words` along the typed letters, and branch off once."""
    plain, found = list(map(plain_letter, characters)), dict[str, float]()
    kin = {letter: list(compress(characters, map(plain_letter(letter).__eq__, plain))) for letter in typed}

    def walk(prefix: str, span: tuple[int, int], rest: str, chance: float, may_slip: bool) -> None:
        if not rest:
            found[prefix] = max(found.get(prefix, 0.0), chance)
            return
        letters = kin[rest[0]]
        if span[1] - span[0] < len(letters):  # a vowel has dozens of forms
            letters = [c for c in dict.fromkeys(w[len(prefix) :][:1] for w in words[slice(*span)]) if c in letters]
        for letter in letters:
            if (own := span_of(words, prefix + letter, *span))[0] < own[1]:
                walk(prefix + letter, own, rest[1:], chance * _chance(rest[0], letter), may_slip)
        if not may_slip:
            return
        if len(rest) > 1:
            walk(prefix, span, rest[1] + rest[0] + rest[2:], chance * _SWAPPED, False)
        if prefix != space or len(typed) > _FEWEST_LETTERS:
            walk(prefix, span, rest[1:], chance * _EXTRA, False)
            for letter, own in branches(words, prefix):
                if letter != " ":
                    walk(prefix + letter, own, rest[1:], chance * _WRONG, False)
                    walk(prefix + letter, own, rest, chance * _MISSED, False)

    walk(space, span_of(words, space), typed, 1.0, len(typed) >= _FEWEST_LETTERS)
    return found


@lru_cache(maxsize=1 << 12)
def _chance(typed: str, meant: str) -> float:
    return (1.0 if fold(typed) == fold(meant) else _ACCENT) * (
        1.0 if typed.isupper() == meant.isupper() else OTHER_FORM
    )
