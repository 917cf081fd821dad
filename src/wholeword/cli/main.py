"""The entry point: results on standard output; a user's mistake as one line and status 2."""

import io
import logging
import os
import sys

import typer

from wholeword.cli import demo, spell, train, use
from wholeword.errors import WholewordError

app = typer.Typer(
    help="A language model that reads characters and predicts whole words.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    train.train,
    use.predict,
    use.score,
    use.evaluate,
    use.generate,
    use.info,
    spell.spell,
):
    app.command()(command)


def main() -> None:
    logging.basicConfig(format="wholeword: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    try:
        status = app(arguments or ["--help"], prog_name="wholeword", standalone_mode=False)
        sys.stdout.flush()
    except WholewordError as error:
        return _refuse(str(error))
    except typer.TyperException as error:
        command = f"wholeword {arguments[0]}" if arguments[0] in _command_names() else "wholeword"
        return _refuse(f"{error.format_message().rstrip('.')}; see '{command} --help'")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        return 0
    return int(status or 0)


def _command_names() -> list[str]:
    return [command.callback.__name__ for command in app.registered_commands if command.callback]


def _refuse(message: str) -> int:
    print("wholeword:", " ".join(message.splitlines()), file=sys.stderr)
    return 2
