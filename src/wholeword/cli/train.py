"""`wholeword train`"""

import glob
import io
import logging
import os
import signal
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import wholeword
from wholeword.cli.common import encoding_option, one_of, output_option
from wholeword.cli.interrupts import Interrupts
from wholeword.cli.progress_bar import watch_training
from wholeword.errors import WholewordError, check_can_train
from wholeword.settings import Format, Method, Normaliser, Part, Scorer, Settings

if TYPE_CHECKING:
    from wholeword.model import Model


@click.command()
@click.argument("text", nargs=-1)
@output_option
@click.option("--language", metavar="CODE", help="Add this language's word list, such as en or fi.")
@click.option(
    "--words", metavar="FILE", multiple=True, help="Add your own list of words, perhaps with counts. Repeatable."
)
@click.option(
    "--pretrained", metavar="NAME", help="Add a causal language model: a name on the Hugging Face hub, or a folder."
)
@click.option("--format", type=one_of(Format), help="How to read the files. By default found for each.")
@click.option("--field", metavar="NAME", default="text", help="The field of JSON Lines that holds the text.")
@click.option("--valid", metavar="FILE", help="Validation text. By default some is held out.")
@click.option("--minutes", type=float, help="Time limit for the whole command.  [default: 10]")
@click.option("--epochs", type=int, help="Make exactly this many passes, with no time limit.")
@click.option("--seed", default=0, help="Seed for the starting weights and the order of the text.")
@click.option("--device", help="cpu, cuda, ... By default a GPU if there is one.")
@click.option("--from", "start_from", metavar="MODEL", help="Adapt this model to the text.")
@click.option("--resume", is_flag=True, help="Go on from where the same command was stopped.")
@click.option(
    "--method",
    type=one_of(Method),
    default="full",
    help="The whole model, or the bare network with or without the CRF.",
)
@click.option("--without", type=one_of(Part), multiple=True, help="Leave out a part of the whole model. Repeatable.")
@click.option("--scorer", type=one_of(Scorer), default="hidden", help="The CRF's score of a whole word.")
@click.option("--beam", default=Settings.beam, help="Width of the beam search.")
@click.option("--normaliser", type=one_of(Normaliser), default="tail", help="With the tail, probabilities are exact.")
@encoding_option
def train(text: tuple[str, ...], output: str, **options: Any) -> int:
    """Train a model on your text.

    TEXT is files and folders. Without it, or with -, the text comes from standard input. With --language,
    --words or --pretrained there may be no text at all.
    """
    from wholeword.io.model_file import check_writable

    check_can_train()
    distributed = "TORCHELASTIC_RUN_ID" in os.environ
    is_first = not distributed or os.environ["RANK"] == "0"
    needs_text = not (options["language"] or options["words"] or options["pretrained"])
    if not text and needs_text and sys.stdin.isatty():
        raise WholewordError("there is no text to train on; name files or folders, pipe text in, or give --language")
    if not text and (needs_text or (not distributed and "-" not in options["words"] and _is_piped())):
        text = ("-",)
    if distributed and "-" in (*text, *options["words"], options["valid"]):
        raise WholewordError("the processes of torchrun cannot share standard input; name files or folders")
    logging.getLogger("wholeword.training").setLevel(logging.INFO if is_first else logging.WARNING)
    if is_first:
        check_writable(Path(output))
    paths = [path for pattern in text for path in _matches(pattern)]
    options |= {"distributed": distributed, "checkpoint": Path(f"{output}.checkpoint")}
    with Interrupts() as interrupts:
        try:
            with watch_training() if is_first else nullcontext() as report:
                model = wholeword.train(paths, progress=report, stop=interrupts.should_stop, **options)
        except KeyboardInterrupt:
            print("stopped before the first step, so nothing was written; run the command again", file=sys.stderr)
            return 128 + (interrupts.received or signal.SIGINT)
        if is_first:
            _save(model, Path(output), options["checkpoint"])
    return {None: 0, "diverged": 1, "stopped": 128 + (interrupts.received or signal.SIGINT)}[model.info()["unfinished"]]


def _is_piped() -> bool:
    stream = sys.stdin.buffer
    return isinstance(stream, io.BufferedReader) and not stream.isatty() and bool(stream.peek(1))


def _matches(pattern: str) -> list[str]:
    """Windows's shells leave *.txt to the program."""
    return [pattern] if os.path.lexists(pattern) else sorted(glob.glob(pattern)) or [pattern]


def _save(model: "Model", output: Path, checkpoint: Path) -> None:
    from wholeword.io.model_file import is_unfinished
    from wholeword.training import checkpoints

    facts, aside = model.info(), output.with_stem(output.stem + ".unfinished")
    target = aside if facts["unfinished"] and output.exists() and output.stat().st_size else output
    try:
        model.save(target)
    except WholewordError as error:
        if not checkpoint.exists():
            raise
        raise WholewordError(f"{str(error).rpartition(';')[0]}; mend that, and run again with --resume") from error
    if not facts["unfinished"]:
        checkpoints.remove(checkpoint)
        if is_unfinished(aside):
            aside.unlink()
    bits = facts["valid_bits_per_char"]
    quality = "" if bits is None else f", validation {bits:.3f} bits/char"
    made = f"{facts['epochs']:g} epochs of {facts['training_tokens']:,} tokens{quality}"
    parts = [
        made if facts["training_tokens"] else "no text",
        facts["listed_words"] and f"{facts['listed_words']:,} listed words",
    ]
    print(f"wrote {target}: {', '.join(filter(None, [*parts, facts['pretrained']]))}", file=sys.stderr)
    if facts["unfinished"] == "stopped":
        print("that model is usable but unfinished; to go on, run the same command with --resume", file=sys.stderr)
