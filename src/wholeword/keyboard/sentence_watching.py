"""Tell from one text before the cursor to the next which sentences the person typed, and what of them may be kept."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import regex

from wholeword.keyboard.memory import Memory
from wholeword.text.sentences import sentence_starts
from wholeword.text.tokenizer import MAX_LETTERS, UNSPACED, can_grow, is_word, shared_length, units_of

MAX_SENTENCE = 500  # characters; a longer one is kept in parts

# Perhaps a PIN, or a card's or a telephone's number in groups.
LONG_NUMBER = regex.compile(r"\d(?:[\s.,/()'’、，・ー_\p{Pd}]{0,3}\d){3,}")

_TIME = regex.compile(r"(?<!\d)[012]?\d:[0-5]\d(?!\d)")
_STRETCH = regex.compile(rf"(?V1){UNSPACED}\p{{M}}*|[[^\s\p{{Cc}}\p{{Cs}}]--{UNSPACED}]+")
_NUMBER_REACH = 20  # characters before a sentence in which a number may have begun
_MOST_KEPT = 1000  # sentences of one text that can be taken back

IsWithheld = Callable[[str, str], bool]  # of a word or a sign, given the word before it


def keepable(text: str, is_withheld: IsWithheld, previous: str = "", before: str = "") -> Iterator[str]:
    """Each sentence; or the parts of it around what is withheld, of which all but a first begin with a space.

    `previous` is the word before the text, if that begins inside a sentence. `before` is the characters before it.
    """
    private = bytearray(len(before + text))
    for match in LONG_NUMBER.finditer(_TIME.sub(lambda time: "t" * len(time[0]), before + text)):
        private[match.start() : match.end()] = b"\1" * len(match[0])
    del private[: len(before)]
    for first, end in pairwise(dict.fromkeys([0, *sentence_starts(text), len(text)])):
        parts = [" " * (not first and bool(previous))]
        for match in _STRETCH.finditer(text, first, end):
            is_private = any(private[match.start() : match.end()])
            for unit in units_of(match[0]):
                is_private |= is_withheld(previous, unit)
                previous = unit if is_word(unit) else previous
            if is_private:
                parts.append(" ")
                continue
            for at in range(0, len(match[0]), MAX_SENTENCE):
                piece = match[0][at : at + MAX_SENTENCE]
                parts += [" "] * (len(parts[-1]) + len(piece) > MAX_SENTENCE)
                parts[-1] += " " * (bool(parts[-1].strip()) and not _STRETCH.match(text[match.start() - 1])) + piece
        parts[-1] += "\n" * ("\n" in text[first:end])
        yield from (part for part in parts if any(map(is_word, units_of(part))))


class SentenceWatcher:
    """A sentence is kept when it ends, or when the box is emptied. Changing it afterwards takes it back."""

    def __init__(self, memory: Memory, is_withheld: IsWithheld, is_known: Callable[[str], bool]) -> None:
        self._memory, self._is_withheld, self._is_known = memory, is_withheld, is_known
        self.offered: tuple[int, ...] = ()  # the hashes of the texts that taking a phrase would make
        self._before: str | None = None
        self._draft, self._is_typed = "", bytearray()  # with what the cursor has passed; for each character
        self._kept: dict[int, tuple[int, list[str]]] = {}  # by their starts in the draft: their ends and parts
        self._earlier: list[str] = []  # of the last text, or no longer in view

    def see(self, text: str, is_learning: bool) -> None:
        """`text` is normalised."""
        before, self._before = self._before, text
        if text == before:
            return
        shared = shared_length(before or "", text)
        if before and len(before) > 1 and not shared:
            self._finish(before)
        if (known := shared_length(self._draft, text)) < len(text):
            self._edit(known)
            added = text[shared:]
            is_key = len(added.split()) <= 1 and len(added) <= MAX_LETTERS + 2
            is_typed = is_learning and before is not None and (is_key or hash(text.rstrip()) in self.offered)
            self._is_typed[known:] = bytes([is_typed or (is_learning and len(text) == 1)]) * (len(text) - known)
            self._draft = text
        if is_learning and (text[-1:].isspace() or not text[-2:].isascii()):
            self._keep_last(text)

    def see_finished(self, text: str, is_withheld: IsWithheld) -> None:
        """Keep each sentence, in place of what typing this same text has kept."""
        replaced = [part for part in self._earlier if part.strip() in text]
        self._earlier = [part for part in self._earlier if part not in replaced]
        if self._draft and 2 * len(set(self._draft.split()) & set(text.split())) >= len(set(self._draft.split())):
            replaced += [part for _, parts in self._kept.values() for part in parts if part.strip() in text]
            self._kept, self._is_typed = {}, bytearray(len(self._draft))
        self._memory.change_sentences(list(keepable(text + "\n", is_withheld)), replaced)

    @property
    def is_open(self) -> bool:
        return bool(self._before)

    @property
    def in_view(self) -> int:
        """How many of the latest sentences were kept from the text that is being typed."""
        return sum(len(parts) for _, parts in self._kept.values())

    def finish(self) -> None:
        self._finish(self._before or "")
        self._before = None

    def drop(self) -> None:
        """Nothing that has been seen so far will be kept."""
        self._kept, self._earlier, self._is_typed = {}, [], bytearray(len(self._draft))

    def _edit(self, offset: int) -> None:
        for start in [start for start, (end, _) in self._kept.items() if end > offset]:
            parts = self._kept.pop(start)[1]
            if start < offset:
                self._memory.change_sentences([], parts)
            else:
                self._earlier = [*self._earlier, *parts][-_MOST_KEPT:]

    def _keep_last(self, text: str) -> None:
        """If it has just ended."""
        first = max(0, len(text) - 2 * MAX_SENTENCE)
        if (ends := sentence_starts(text, max(0, len(text) - 8))) and not text[ends[-1] + 1 :]:
            starts = sentence_starts(text, first)
            self._keep(text[: starts[-1]], starts[-2] if len(starts) > 1 else first)

    def _finish(self, text: str) -> None:
        """The last word may be unfinished, so it is kept only if it is known."""
        first = max(0, len(text) - 2 * MAX_SENTENCE)
        start = max(sentence_starts(text, first), default=first)
        last = "".join(units_of(text[start:])[-1:])
        self._keep(
            text.removesuffix(last) if can_grow(last) and not self._is_known(last.strip()) else text, start, "\n"
        )
        self._earlier = [part for _, parts in self._kept.values() for part in parts]
        self._kept = {}

    def _keep(self, text: str, start: int, ending: str = "") -> None:
        """From a sentence's start, or else from the first whole word of it that was typed."""
        typed = self._is_typed.rfind(0, start, len(text)) + 1
        if self._kept.get(start, (0,))[0] > len(text):  # the cursor has gone back into it
            return
        if len(self._is_typed) < len(text) or not (own := text[max(start, typed) :]).strip():
            return
        previous = ""
        if typed > start:
            previous = "".join(text[start:typed].split()[-1:])
            own = own if text[typed - 1].isspace() else "".join(regex.split(r"\s", own, maxsplit=1)[1:])
        parts, (_, old) = (
            list(keepable(own + ending, self._is_withheld, previous, text[: len(text) - len(own)][-_NUMBER_REACH:])),
            self._kept.get(start, (0, [])),
        )
        if parts != old:
            self._memory.change_sentences(parts, old)
            self._kept[start] = len(text), parts
            if len(self._kept) > _MOST_KEPT:
                del self._kept[next(iter(self._kept))]
