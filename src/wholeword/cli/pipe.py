"""`wholeword pipe`"""

import sys
from pathlib import Path

import click

import wholeword
from wholeword.cli.common import block_option, known_only_option, model_argument
from wholeword.errors import WholewordError

_MAX_LINE = 5_000_000  # bytes


@click.command()
@model_argument
@click.option("--characters", is_flag=True, help="Score a one-character candidate as a character: for lmc's ce.")
@block_option
@known_only_option
def pipe(model: str, characters: bool, block: Path | None, known_only: bool) -> None:
    """Answer LM Challenge's commands on standard input. Scores are natural logs."""
    from wholeword.keyboard.challenge import Challenger

    with wholeword.load(model).session(learning=False, blocked=block or (), known_only=known_only) as session:
        challenger = Challenger(session, characters)
        # The protocol is UTF-8, and each line needs its answer before the next comes, so nothing is detected.
        while line := sys.stdin.buffer.readline(_MAX_LINE):
            if len(line) == _MAX_LINE:
                raise WholewordError(f"a command has {_MAX_LINE:,} bytes or more; give a shorter context")
            try:
                command = line.decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
            except UnicodeError as error:
                raise WholewordError("a command is not valid UTF-8; send UTF-8") from error
            if (reply := challenger.reply(command)) is not None:
                print(reply, flush=True)
