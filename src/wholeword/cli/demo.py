"""`wholeword demo`: train on the help pages that come with Python, and show what the model does."""

import sys
from typing import TYPE_CHECKING

import click

import wholeword
from wholeword.cli.progress_bar import watch_training
from wholeword.errors import check_can_train

if TYPE_CHECKING:
    from wholeword.model import Model

_OPENINGS = ("The return ", "If the object is not ", "An exception is ", "A class defin")
_SENTENCE = "The function returns a giraffe."
# Python's help pages change between versions, so the demo checks which of these they lack.
_NEW_WORDS = (
    ("The loop keeps ", "subscripting"),
    ("This class is ", "subclassable"),
    ("The two values are ", "uncomparable"),
    ("The module is ", "reimported"),
    ("The list is ", "reinitialized"),
    ("The names are ", "redefining"),
    ("There are two ", "interpreters"),
    ("It stops without ", "terminating"),
)


@click.command()
@click.option("--minutes", default=0.8, help="How long to train.")
def demo(minutes: float) -> None:
    """Train on built-in text for under a minute, and show predictions."""
    from pydoc_data.topics import topics

    check_can_train()
    # Unwrapped, since hard line breaks would teach the model that a line may end anywhere.
    paragraphs = (" ".join(part.split()) for topic in topics.values() for part in topic.split("\n\n"))
    text = "\n".join(dict.fromkeys(paragraphs))
    print(f"Training on Python's own help pages ({len(text.split()):,} words).", file=sys.stderr)
    with watch_training() as report:
        model = wholeword.train(texts=text, minutes=minutes, progress=report)

    print("Next words and completions")
    for opening in _OPENINGS:
        _show(model, opening)
    print("\nWords that are not in the training text")
    for before, word in [pair for pair in _NEW_WORDS if pair[1] not in text.lower()][:3]:
        shown = next((n for n in range(1, len(word)) if _is_offered(model, before + word[:n], word)), len(word) - 1)
        _show(model, before + word[:shown])
    print("\nSurprisal in bits")
    for row in model.score(_SENTENCE):
        print(f"  {row.word:<10}{row.bits:5.1f}  {'#' * round(row.bits)}")


def _is_offered(model: "Model", text: str, word: str) -> bool:
    return any(suggestion.word == word for suggestion in model.predict(text))


def _show(model: "Model", text: str) -> None:
    offers = ", ".join(f"{s.word} {s.probability:.0%}" for s in model.predict(text))
    print(f"  {text + '_':<32}{offers}")
