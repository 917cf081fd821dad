"""A language model that reads characters and predicts whole words."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wholeword.errors import WholewordError
    from wholeword.evaluation.measures import measure
    from wholeword.keyboard.accepting import Edit
    from wholeword.keyboard.blocklist import Blocklist
    from wholeword.keyboard.phrases import Phrase
    from wholeword.keyboard.session import Session
    from wholeword.keyboard.suggesting import Suggestion
    from wholeword.model import Model, load
    from wholeword.runtime.progress import Progress
    from wholeword.scoring.bits import WordScore
    from wholeword.scoring.documents import DocumentScore
    from wholeword.scoring.surprisal import Surprisal
    from wholeword.training.api import train

__all__ = [
    "Blocklist",
    "DocumentScore",
    "Edit",
    "Model",
    "Phrase",
    "Progress",
    "Session",
    "Suggestion",
    "Surprisal",
    "WholewordError",
    "WordScore",
    "load",
    "measure",
    "train",
]

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "Blocklist": "keyboard.blocklist",
    "DocumentScore": "scoring.documents",
    "Edit": "keyboard.accepting",
    "Model": "model",
    "Phrase": "keyboard.phrases",
    "Progress": "runtime.progress",
    "Session": "keyboard.session",
    "Suggestion": "keyboard.suggesting",
    "Surprisal": "scoring.surprisal",
    "WholewordError": "errors",
    "WordScore": "scoring.bits",
    "load": "model",
    "measure": "evaluation.measures",
    "train": "training.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wholeword' has no attribute {name!r}")
    return getattr(import_module(f"wholeword.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
