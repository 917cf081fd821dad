"""The commands that use a trained model."""

import csv
import sys
import unicodedata
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

import wholeword
from wholeword.cli.common import AsJson, Encoding, ModelPath, print_fields, print_json
from wholeword.errors import WholewordError
from wholeword.settings import DEFAULT_MAX_WORDS

Beam = Annotated[int | None, Option(help="Width of the beam search; 0 for none. By default the model's own.")]


def predict(
    model: ModelPath,
    text: Annotated[str, Argument(metavar="TEXT", help="All the text before the cursor.")],
    k: Annotated[int, Option("-k", help="How many words to offer.")] = 3,
    beam: Beam = None,
    as_json: AsJson = False,
) -> None:
    """Suggest the next word, or complete the one being typed."""
    suggestions = wholeword.load(model).predict(text, k, beam)
    if as_json:
        print_json([asdict(suggestion) for suggestion in suggestions])
        return
    for suggestion in suggestions:
        print(f"{suggestion.word}\t{suggestion.probability:.4g}\t{suggestion.source}")


def score(
    model: ModelPath,
    file: Annotated[str, Argument(metavar="FILE", help="The text; - or nothing for standard input.")] = "-",
    by_line: Annotated[bool, Option("--by-line", help="Start each line afresh.")] = False,
    encoding: Encoding = None,
) -> None:
    """Give each word's surprisal in bits, as TSV."""
    from wholeword.text.files import read_chunks

    loaded = wholeword.load(model)
    if file == "-" and sys.stdin.isatty():
        raise WholewordError("there is no text to score; name a file, or pipe text in")
    rows = loaded.score_stream(read_chunks(file, encoding), by_line)
    table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    table.writerow(["word", "bits", "line"])
    table.writerows((visible(row.word), f"{row.bits:.4f}", row.line) for row in rows)


def evaluate(
    model: ModelPath,
    file: Annotated[str, Argument(metavar="FILE", help="Text that the model was not trained on.")],
    beam: Beam = None,
    max_words: Annotated[int, Option(help="Words for the ranking measures. Bits cover all.")] = DEFAULT_MAX_WORDS,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Measure bits per character, reveal, top-k and keystroke savings."""
    from wholeword.text.files import read_text

    measures = wholeword.load(model).evaluate(read_text(file, encoding), beam, max_words)
    (print_json if as_json else print_fields)(measures)


def generate(
    model: ModelPath,
    text: Annotated[str, Argument(metavar="TEXT", help="The text to go on from.")] = "",
    words: Annotated[int, Option(help="How many words to add.")] = 20,
    seed: Annotated[int | None, Option(help="The same seed gives the same text.")] = None,
) -> None:
    """Sample text from a model."""
    print(wholeword.load(model).generate(text, words, seed))


def info(model: ModelPath, as_json: AsJson = False) -> None:
    """Show a model's settings, and how it was trained."""
    (print_json if as_json else print_fields)(wholeword.load(model).info())


def visible(word: str) -> str:
    """Line ends and other control characters as backslash escapes, so that a row stays one line."""
    is_control = unicodedata.category(word[0]) in ("Cc", "Zl", "Zp")
    return word.encode("unicode_escape").decode() if is_control else word
