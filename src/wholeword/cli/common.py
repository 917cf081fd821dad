"""Options and output that several commands share."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import click

from wholeword.errors import WholewordError

model_argument = click.argument("model")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
encoding_option = click.option("--encoding", help="The text's encoding. Detected by default.")
output_option = click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
block_option = click.option(
    "--block", type=click.Path(path_type=Path), metavar="FILE", help="Words that are never offered, one on each line."
)
known_only_option = click.option("--known-only", is_flag=True, help="Offer no invented words.")
offensive_option = click.option(
    "--offensive", is_flag=True, help="Offer obscenities that nobody has written here, too."
)
fuzzy_option = click.option("--fuzzy", is_flag=True, help="Allow for a slip and for missing accents.")


def as_text(argument: str) -> str:
    """Under an ASCII locale, Python hands over the bytes of other letters undecoded."""
    try:
        return argument.encode("utf-8", "surrogateescape").decode()
    except UnicodeError as error:
        raise WholewordError("the text is neither UTF-8 nor in the locale's encoding; check LANG") from error


def one_of(literal: object) -> click.Choice[str]:
    return click.Choice(get_args(literal))


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False))


def print_fields(fields: Mapping[str, Any], indent: str = "") -> None:
    for name, value in fields.items():
        if isinstance(value, Mapping):
            print(f"{indent}{name}")
            print_fields(value, indent + "  ")
        else:
            print(f"{indent}{name:<{22 - len(indent)}}{_shown(value)}")


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}".rstrip("0").rstrip(".")
    if isinstance(value, tuple | list):
        return ", ".join(value) or "-"
    return "-" if value is None else str(value)
