"""The commands that use a trained model."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

import wholeword
from wholeword.cli.common import (
    as_text,
    block_option,
    encoding_option,
    fuzzy_option,
    json_option,
    known_only_option,
    model_argument,
    offensive_option,
    output_option,
    print_fields,
    print_json,
)
from wholeword.errors import WholewordError
from wholeword.settings import DEFAULT_MAX_WORDS

beam_option = click.option("--beam", type=int, help="Width of the beam search; 0 for none. By default the model's own.")


@click.command()
@model_argument
@click.argument("text")
@click.option("-k", default=3, help="How many words to offer.")
@beam_option
@block_option
@known_only_option
@fuzzy_option
@offensive_option
@json_option
@encoding_option
def predict(
    model: str,
    text: str,
    k: int,
    beam: int | None,
    block: Path | None,
    known_only: bool,
    fuzzy: bool,
    offensive: bool,
    as_json: bool,
    encoding: str | None,
) -> None:
    """Suggest the next word, or complete the one being typed.

    TEXT is all the text before the cursor.
    """
    blocked = wholeword.Blocklist(block, encoding) if block else ()
    suggestions = wholeword.load(model).predict(
        as_text(text), k, beam, blocked=blocked, known_only=known_only, fuzzy=fuzzy, offensive=offensive
    )
    if as_json:
        print_json([asdict(suggestion) for suggestion in suggestions])
        return
    for suggestion in suggestions:
        print(f"{suggestion.word}\t{suggestion.probability:.4g}\t{suggestion.source}")


@click.command()
@model_argument
@click.argument("file")
@beam_option
@click.option("--max-words", default=DEFAULT_MAX_WORDS, help="Words for the ranking measures. Bits cover all.")
@json_option
@encoding_option
def evaluate(model: str, file: str, beam: int | None, max_words: int, as_json: bool, encoding: str | None) -> None:
    """Measure bits, reveal, top-k and keystroke savings.

    FILE should be text that the model was not trained on.
    """
    from wholeword.io.files import read_chunks

    measures = wholeword.load(model).evaluate(read_chunks(file, encoding), beam, max_words)
    (print_json if as_json else print_fields)(measures)


@click.command()
@model_argument
@click.argument("text", default="")
@click.option("--words", default=20, help="How many words to add.")
@click.option("--seed", type=int, help="The same seed gives the same text.")
@block_option
@encoding_option
def generate(model: str, text: str, words: int, seed: int | None, block: Path | None, encoding: str | None) -> None:
    """Sample text from a model, going on from TEXT."""
    print(
        wholeword.load(model).generate(as_text(text), words, seed, blocked=wholeword.Blocklist(block or (), encoding))
    )


@click.command()
@model_argument
@json_option
def info(model: str, as_json: bool) -> None:
    """Show a model's settings, and how it was trained."""
    (print_json if as_json else print_fields)(wholeword.load(model).info())


@click.command()
@model_argument
@output_option
def shrink(model: str, output: str) -> None:
    """Write a smaller copy of a model, with 8-bit weights."""
    if Path(output).exists() and Path(model).exists() and Path(output).samefile(model):
        raise WholewordError(f"{output} is the model itself, whose precision would be lost; choose another output path")
    wholeword.load(model).save(output, eight_bit=True)
    print(f"wrote {output}: {Path(output).stat().st_size / 1e6:.1f} MB", file=sys.stderr)
