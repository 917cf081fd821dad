"""Options and output that several commands share."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file made by 'wholeword train'.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Encoding = Annotated[str | None, Option(help="The text's encoding. Detected by default.")]
Seed = Annotated[int, Option(help="Seed for the starting weights and the order of the text.")]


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
