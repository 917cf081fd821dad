"""Rewrite a text's typographic variants as the training text has them, and price the choice among them."""

import math
import unicodedata
from collections import Counter
from collections.abc import Mapping

import regex

from wholeword.text.tokenizer import normalise

_APOSTROPHES = "'’‘‚‛ʼ′´‹›"
_QUOTES = '"“”„‟«»″'
_HYPHENS = "-‐‑−"
_DASHES = "–—‒―"
_NO_BREAK = "\u00a0\u202f"
_SPACES = "\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u205f\u3000"
_INVISIBLE = "\u00ad\u200b\u2060\ufeff"
_JOINED = "ﬀﬁﬂﬃﬄﬅﬆĳĲ…"
_VARIANTS = _APOSTROPHES + _QUOTES + _HYPHENS + _DASHES + _NO_BREAK + _SPACES + _INVISIBLE + _JOINED

_OWN_SHARE = 0.25  # of a class of quotation marks, from which a form is one of the training text's own
_USUAL = 1e-4  # of the tokens, from which another character is
_OPENS = regex.compile(r"(?<=^|[\s\p{Ps}\p{Pd}]).(?=\S)")
_ANY_VARIANT = 1 / 256  # the chance that a text has one at all
_VARIANT_COUNT = 0.1 / len(_VARIANTS)  # the prior count of each, against 1 for a character that stands as it is


class Typography:
    def __init__(self, counts: Mapping[str, int]) -> None:
        """From the counts of the training text's tokens."""
        opening, other, find = Counter[str](), Counter[str](), regex.compile(f"[{regex.escape(_VARIANTS)}]").findall
        for token in (token for token in counts if not (token.isascii() and token.lstrip(" ").isalnum())):
            for character in find(token):
                (opening if token == " " + character else other)[character] += counts[token]
        seen, usual = opening + other, _USUAL * sum(counts.values())

        def commonest(characters: str, among: Counter[str] = seen) -> str:
            return max(characters, key=among.__getitem__)

        self._forms: dict[str, tuple[str, str]] = {}  # for each variant: what stands before a word, and elsewhere
        for kind in (_APOSTROPHES, _QUOTES):
            closes, total = commonest(kind, other), sum(map(seen.__getitem__, kind))
            forms = commonest(closes + kind, opening), closes
            self._forms |= {c: forms for c in kind if c not in forms and seen[c] <= _OWN_SHARE * total}
        own = {c for c in _VARIANTS if seen[c] > usual}
        hyphen, dash, no_break = commonest(_HYPHENS), commonest(_DASHES), commonest(_NO_BREAK)
        plain = dict.fromkeys(_HYPHENS, hyphen) | dict.fromkeys(_DASHES, dash if dash in own else hyphen)
        plain |= dict.fromkeys(_NO_BREAK, no_break if no_break in own else " ") | dict.fromkeys(_SPACES, " ")
        plain |= dict.fromkeys(_INVISIBLE, "") | {c: unicodedata.normalize("NFKC", c) for c in _JOINED}
        self._forms |= {c: (form, form) for c, form in plain.items() if c != form and c not in own}
        self._variant = regex.compile(f"[{regex.escape(''.join(self._forms))}]")

    def plain(self, text: str) -> str:
        return normalise(self._variant.sub(self._form, normalise(text)))

    def coded(self, text: str) -> tuple[str, float]:
        """For a normalised text: its plain form, and the bits that it takes to get the text back from that.

        At each character of the plain form the code either copies it or writes a variant, by how often it did so at
        that character before.
        """
        plain = self._variant.sub(self._form, text)
        if plain == text:
            return text, -math.log2(1 - _ANY_VARIANT)
        copies, written, shift = Counter([*self._variant.sub("", text), ""]), Counter[tuple[str, str]](), 0
        for match in self._variant.finditer(text):
            place = match.start() + shift
            written[plain[place : place + 1], match[0]] += 1
            shift += len(self._form(match)) - 1
        choices, prior = copies.copy(), 1 + _VARIANT_COUNT * len(_VARIANTS)
        for (character, _), count in written.items():
            choices[character] += count
        log_prob = math.log(_ANY_VARIANT) + sum(math.lgamma(count + 1) for count in copies.values())
        log_prob += sum(_log_rising(_VARIANT_COUNT, count) for count in written.values())
        log_prob -= sum(_log_rising(prior, count) for count in choices.values())
        return plain, -log_prob / math.log(2)

    def _form(self, match: regex.Match[str]) -> str:
        opening, other = self._forms[match[0]]
        return opening if opening != other and _OPENS.match(match.string, match.start()) else other


def _log_rising(start: float, count: int) -> float:
    return math.lgamma(start + count) - math.lgamma(start)
