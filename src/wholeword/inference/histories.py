"""States by value, for decoders that compare, hash, copy and pickle them: the tokens so far.

What the network made of the latest histories is kept, so a step costs one token and a normaliser is computed once.
"""

from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from wholeword.inference.dynamic_vocabulary import Context
from wholeword.inference.state import State, advance, next_context, read, start_state
from wholeword.network.network import Network

History = tuple[str, ...]
START: History = ("\n",)

_LONGEST = 4096  # tokens; past that a history drops its older half
_KEPT = 512
_KEPT_WITH_PRETRAINED = 128  # whose contexts take a megabyte each
_NEAR = 8  # tokens to go back in search of a kept state


@dataclass
class _Entry:
    state: State
    context: Context | None = None


def extended(history: History, tokens: Sequence[str]) -> History:
    history += tuple(tokens)
    return history[-(_LONGEST // 2 + (len(history) - 1) % (_LONGEST // 2) + 1) :]


class Histories:
    """It has no lock, which a fork could copy while held. Threads that race only repeat some work."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._start = _Entry(start_state(network))
        self._kept: OrderedDict[History, _Entry] = OrderedDict()

    def context(self, history: History) -> Context:
        entry = self._entry(history)
        entry.context = entry.context or next_context(self._network, entry.state)
        return entry.context

    def log_probs(self, history: History, tokens: Sequence[str]) -> list[float]:
        """Of a run of tokens, which is several times faster than asking for each one's context."""
        state, found = self._entry(history).state, []
        for chunk in read(self._network, state, tokens):
            found += chunk.mixture(self._network).log_probs(chunk.tokens)[0].tolist()
            state = chunk.after
        if len(history) + len(tokens) <= _LONGEST:
            self._keep((*history, *tokens), _Entry(state))
        return found

    def _entry(self, history: History) -> _Entry:
        if history in ((), START):
            return self._start
        if entry := self._kept.get(history):
            return self._keep(history, entry)
        state, known = self._start.state, int(history[:1] == START)
        for length in range(len(history) - 1, max(known, len(history) - _NEAR), -1):
            if entry := self._kept.get(history[:length]):
                state, known = entry.state, length
                break
        if len(history) - known > _NEAR:  # its siblings will be asked for next
            state, known = advance(self._network, state, history[known:-1]), len(history) - 1
            self._keep(history[:known], _Entry(state))
        return self._keep(history, _Entry(advance(self._network, state, history[known:])))

    def _keep(self, history: History, entry: _Entry) -> _Entry:
        self._kept[history] = entry
        with suppress(KeyError):
            self._kept.move_to_end(history)
            while len(self._kept) > (_KEPT_WITH_PRETRAINED if self._network.pretrained else _KEPT):
                self._kept.popitem(last=False)
        return entry
