"""Suggestions of several tokens: compounds, and runs of letters in the scripts that have no spaces."""

import heapq
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import regex

from wholeword.keyboard.phrases import Lookahead, Tokens
from wholeword.keyboard.readings import Request
from wholeword.keyboard.sentence_index import SentenceIndex
from wholeword.keyboard.suggesting import Suggestion
from wholeword.text.case import fold
from wholeword.text.compounds import COMPOUND, Compounds
from wholeword.text.sentences import ends_sentence
from wholeword.text.tokenizer import is_unspaced

_EARLIER_PARTS = regex.compile(r"(?r)(?:\w{1,30}[-@._+]){0,9}\Z")
_REACH = 3000  # characters of the text so far in which compounds are found
_STEPS = 3  # contexts that are looked at past the cursor, for each place
_MOST_STEPS = 60
_LONGEST_RUN = 16  # tokens
_BRANCHES = 3


def with_compounds(
    request: Request,
    found: list[Suggestion],
    read: str,
    index: SentenceIndex,
    blocked_after: Callable[[str], Callable[[str], bool]],
) -> list[Suggestion]:
    """A compound is as likely as its part here, times how often that part went on so."""
    vocabulary, stem = request.context.spelled.network.vocabulary, read[-_REACH:].removesuffix(request.word)
    known, longer = [vocabulary.indexed_compounds, *index.compounds], []
    near = [own for own in stem.split() if "-" in own or "@" in own] if "-" in stem or "@" in stem else []
    known += [Compounds(Counter(COMPOUND.findall(" ".join(near))))] if near else []
    earlier = match[0] if not request.prefix.startswith(" ") and (match := _EARLIER_PARTS.match(stem[-300:])) else ""
    for own in found:
        start = earlier + own.word
        for compounds in known:
            if not (starting := compounds.starting(start)):
                continue
            compound, count = max(starting, key=lambda pair: pair[1])
            total = sum(count for _, count in starting)
            if not earlier:
                head = compound[: len(start)]
                uses = vocabulary.count_of(head) if compounds is known[0] else index.count_of(head) or stem.count(head)
                total = max(total, uses)
            rest = compound[len(start) :]
            word = own.word + (vocabulary.case.upper(rest) if request.shouts else rest)
            parts = regex.finditer(r"\w+", word)
            if rest and not any(blocked_after(stem + word[: part.start()])(part[0]) for part in parts):
                longer.append(replace(own, word=word, probability=own.probability * count / (total + 0.5)))
    if not longer:
        return found
    distinct = {fold(own.word): own for own in sorted(found + longer, key=lambda own: own.probability)}
    return sorted(distinct.values(), key=lambda own: -own.probability)[: request.k]


def with_runs(
    ahead: Lookahead, request: Request, found: list[Suggestion], is_blocked: Callable[[str, str], bool]
) -> list[Suggestion]:
    """The k continuations that together save the most keys in expectation. Taking one costs a key."""
    space = " " * request.prefix.startswith(" ")
    firsts: dict[Tokens, Suggestion] = {(space + own.word,): own for own in found}
    chances = {tokens: own.probability for tokens, own in firsts.items()}
    waiting = [(-chance, tokens) for tokens, chance in chances.items() if is_unspaced(tokens[0])]
    heapq.heapify(waiting)
    for _ in range(min(_STEPS * request.k, _MOST_STEPS)):
        if not waiting:
            break
        tokens = heapq.heappop(waiting)[1]
        context = ahead.context(tokens)
        for token in context.known("", _BRANCHES):
            if not token[0].isspace() and not is_blocked(token, "".join(tokens)):
                longer = (*tokens, token)
                chances[longer] = chances[tokens] * context.known_share(token)
                if len(longer) < _LONGEST_RUN and not ends_sentence(token):
                    heapq.heappush(waiting, (-chances[longer], longer))

    keys = {tokens: max(0, len("".join(tokens)) - len(space + request.word) - 1) for tokens in chances}
    chosen: list[Tokens] = []

    def gain(tokens: Tokens) -> tuple[float, float]:
        """Over the longest chosen start of it, where no chosen one is longer."""
        shorter = max((keys[own] for own in chosen if tokens[: len(own)] == own), default=0)
        longer = [own for own in chosen if own[: len(tokens)] == tokens]
        taken = sum(chances[own] for own in longer if not any(own[: len(other)] == other != own for other in longer))
        return (chances[tokens] - taken) * (keys[tokens] - shorter), chances[tokens]

    while len(chosen) < min(request.k, len(chances)):
        chosen.append(max((tokens for tokens in chances if tokens not in chosen), key=gain))
    chosen.sort(key=lambda tokens: -chances[tokens])
    return [replace(firsts[own[:1]], word="".join(own).removeprefix(" "), probability=chances[own]) for own in chosen]
