"""A language model that reads characters and predicts whole words."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wholeword.errors import WholewordError
    from wholeword.keyboard.session import Session
    from wholeword.keyboard.suggesting import Suggestion
    from wholeword.measures import measure
    from wholeword.model import Model, load
    from wholeword.pipelines.documents import DocumentScore
    from wholeword.progress import Progress
    from wholeword.scoring import WordScore
    from wholeword.surprisal import Surprisal
    from wholeword.text.blocklist import Blocklist
    from wholeword.train_api import train

__all__ = [
    "Blocklist",
    "DocumentScore",
    "Model",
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
    "Blocklist": "text.blocklist",
    "DocumentScore": "pipelines.documents",
    "Model": "model",
    "Progress": "progress",
    "Session": "keyboard.session",
    "Suggestion": "keyboard.suggesting",
    "Surprisal": "surprisal",
    "WholewordError": "errors",
    "WordScore": "scoring",
    "load": "model",
    "measure": "measures",
    "train": "train_api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wholeword' has no attribute {name!r}")
    return getattr(import_module(f"wholeword.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
