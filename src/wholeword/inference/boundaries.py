"""The chance of a boundary: that white space comes next, or that the sentence ends."""

from collections.abc import Sequence

import numpy as np
import regex

from wholeword.inference.crf import weigh
from wholeword.inference.dynamic_vocabulary import Context, Query
from wholeword.inference.joining import Joined
from wholeword.inference.mixture import Mixture
from wholeword.network.network import Network

_BREAKS = ("\n", "\t")
_STOPS = ".!?…。！？؟।։"
_CLOSERS = "\"'”’»)]」』）"
_AFTER_STOP = regex.compile(rf"([\p{{Sentence_Terminal}}…])[ {regex.escape(_CLOSERS)}]*$")
_UNSPACED_STOPS = "。！？"


def log_spaces(network: Network, mixture: Mixture | Joined) -> tuple[np.ndarray, np.ndarray]:
    """[places] twice: that a space comes next, and that any white space does."""
    space = mixture.log_masses(" ")
    breaks = (mixture.log_probs(network.vocabulary.tokens([token] * len(space)))[0] for token in _BREAKS)
    return space, np.logaddexp.reduce([space, *breaks])


def log_sentence_end(network: Network, context: Context, tokens: Sequence[str]) -> float:
    """After a full stop, that white space follows; elsewhere, that a line end or a stop does.

    A line end alone would not do, since in a text of paragraphs most sentences have none.
    """
    stop = _AFTER_STOP.search("".join(tokens[-4:]))
    if stop and stop[1] in _UNSPACED_STOPS:
        return float(np.log(max(1 - sum(map(context.known_share, _CLOSERS + _STOPS)), 1e-9)))
    if stop:
        return min(0.0, float(np.logaddexp.reduce(context.log_terms(" ", _BREAKS, is_exact=True), None)))
    ends = ["\n", *(end for mark in _STOPS for end in (mark, " " + mark) if end in network.vocabulary.counts)]
    return min(0.0, float(np.logaddexp.reduce(weigh(network, Query(context), [], ends).log_probs)))
