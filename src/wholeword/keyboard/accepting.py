"""The edit that taking a suggestion makes, with the spaces that the training text would have."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import regex

from wholeword.inference.dynamic_vocabulary import Context
from wholeword.text.case import fold
from wholeword.text.tokenizer import APOSTROPHES, can_grow, is_unspaced, is_word, normalise
from wholeword.text.vocabulary import Vocabulary

_OPENS = regex.compile(r"""(?:^|[\s\p{Ps}\p{Pd}])[\p{Quotation_Mark}\p{Sc}#@]+\Z|[\p{Ps}¿¡]\Z""")
_LINKS = regex.compile(r"\S[\p{Pd}/@_]\Z")
_CLOSERS = ".,;:!?)]}…%-/'’”»،؛؟।"
_QUOTES = '"”“«»'
_TELLING = 5  # times that the training text must have had a sign, to say how it is spaced
_ALIKE = 0.75
_REACH = 2000  # characters


@dataclass(frozen=True)
class Edit:
    """Take `left` from before the cursor and `right` from after it, and put `text` there with the cursor at its end."""

    left: str
    right: str
    text: str
    joins: str  # if one of these characters is typed next, it replaces the space that `text` ends with

    def apply(self, before: str, after: str = "") -> tuple[str, str]:
        """The text before and after the cursor."""
        return before.removesuffix(self.left) + self.text, after.removeprefix(self.right)


def edit_for(context: Context, before: str, typed: str, after: str, suggestion: str) -> Edit:
    """`typed` is the word so far, and `context` that of the place before it."""
    vocabulary, stem = context.spelled.network.vocabulary, before[-_REACH - len(typed) :].removesuffix(typed)
    text = " " * (not typed and _needs_space(context, stem, suggestion)) + suggestion
    if is_unspaced(vocabulary.tokenizer.units(suggestion)[-1]):
        return Edit(typed, "", text, "")
    right = _rest_of_word(vocabulary, typed, after[:_REACH], suggestion)
    following, joins = after[len(right) : len(right) + 1], _joining(vocabulary, stem + text)
    if following and following in joins:
        return Edit(typed, right, text, "")
    return Edit(typed, right + " " * (following == " "), text + " ", " \n" + joins)


def _rest_of_word(vocabulary: Vocabulary, typed: str, after: str, suggestion: str) -> str:
    """What follows the cursor in the same word. It may as well be the next word, with no space typed yet."""
    if not can_grow(typed):
        return ""
    whole = vocabulary.tokenizer.units(typed + after)[0]
    rest, meant = whole[len(typed) :], fold(normalise(suggestion.split()[0]))
    if fold(typed + after).startswith(fold(suggestion)) and len(suggestion) > len(
        whole
    ):  # a phrase that is there already
        return after[: len(suggestion) - len(typed)]
    if not rest or meant.endswith(fold(rest)):
        return rest
    if rest[0].isdigit() or (rest[0].isupper() and typed[-1].islower()):
        return ""
    as_one, apart = (vocabulary.count_of(own.lower()) + vocabulary.knows(own) for own in (whole, rest))
    is_alike = SequenceMatcher(None, fold(normalise(whole)), meant).ratio() >= _ALIKE
    return rest if as_one > apart or (is_alike and not apart) else ""


def _needs_space(context: Context, stem: str, suggestion: str) -> bool:
    vocabulary = context.spelled.network.vocabulary
    if not stem[-1:].strip():
        return False
    last = vocabulary.tokenizer.units(normalise(stem[-100:]))[-1].removeprefix(" ")
    if is_unspaced(last) or (
        is_unspaced(suggestion) and not is_word(last) and vocabulary.conventions.runs_on(suggestion)
    ):
        return False
    if _OPENS.search(stem[-8:]) and last != "«" * bool(vocabulary.counts.get(" »")):  # French has a space inside
        return False
    if last in _QUOTES or vocabulary.count_of(last) < _TELLING:
        return not _LINKS.search(stem[-2:])
    first = normalise(suggestion)[0]
    return context.log_mass(" " + first) >= context.log_mass(first)


def _joining(vocabulary: Vocabulary, text: str) -> str:
    """The signs that go straight after a word here. A quotation mark that both opens and closes does so in turn."""
    line, found = text.rpartition("\n")[2], []
    for sign in dict.fromkeys(_CLOSERS + _QUOTES + vocabulary.alphabet.characters):
        if is_word(sign) or sign.isspace():
            continue
        joined, spaced = vocabulary.counts.get(sign, 0), vocabulary.counts.get(" " + sign, 0)
        if sign == '"' or (sign in _QUOTES and 4 * min(joined, spaced) > max(joined, spaced, _TELLING)):
            joins = line.count(sign) % 2 == 1
        elif sign in APOSTROPHES or joined + spaced < _TELLING:  # the counts lack apostrophes inside words
            joins = sign in _CLOSERS
        else:
            joins = joined > spaced and (sign in _CLOSERS + _QUOTES or is_unspaced(sign))
        found += [sign] * joins
    return "".join(found)
