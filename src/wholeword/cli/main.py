"""The entry point: results on standard output; a user's mistake as one line and status 2."""

import errno
import gc
import logging
import os
import sys

import click

from wholeword.cli import demo, pipe, rescore, score, serve, spell, train, use
from wholeword.cli.streams import prepare_streams
from wholeword.errors import WholewordError

app = click.Group(
    help="A language model that reads characters and predicts whole words.",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    commands=[
        demo.demo,
        train.train,
        use.predict,
        score.score,
        use.evaluate,
        use.generate,
        use.info,
        use.shrink,
        rescore.rescore,
        serve.serve,
        pipe.pipe,
        spell.spell,
    ],
)


def main() -> None:
    prepare_streams()
    logging.basicConfig(format="wholeword: %(message)s")
    # Numba and torch make so many objects that searching them for cycles took a fifth of a short command.
    gc.set_threshold(100_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run(arguments: list[str]) -> int:
    try:
        # Not app.main, which takes a reader that leaves early for a failure.
        with app.make_context("wholeword", list(arguments) or ["--help"]) as context:
            status = app.invoke(context)
        sys.stdout.flush()
    except WholewordError as error:
        return _refuse(str(error))
    except click.ClickException as error:
        command = f"wholeword {arguments[0]}" if arguments[0] in app.commands else "wholeword"
        return _refuse(f"{error.format_message().rstrip('.')}; see '{command} --help'")
    except click.exceptions.Exit as error:
        return error.exit_code
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return 130  # as a shell reports Ctrl-C
    except OSError as error:
        reader_left = error.errno == errno.EPIPE or (
            sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
        )
        if not reader_left and error.errno not in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        return 0 if reader_left else _refuse(f"cannot write the output: {error.strerror}; free some space")
    return int(status or 0)


def _refuse(message: str) -> int:
    print("wholeword:", " ".join(message.splitlines()), file=sys.stderr)
    return 2
