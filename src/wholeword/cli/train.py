"""`wholeword train`"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import wholeword
from wholeword.cli.common import Encoding, Seed
from wholeword.cli.progress_bar import watch_training
from wholeword.errors import WholewordError
from wholeword.settings import Method, Normaliser, Scorer, Settings


def train(
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    text: Annotated[
        list[str] | None,
        Argument(metavar="TEXT", help="Files and folders; - or nothing for standard input."),
    ] = None,
    valid: Annotated[str | None, Option(metavar="FILE", help="Validation text. By default some is held out.")] = None,
    minutes: Annotated[float | None, Option(help="Time limit for the whole command.  [default: 10]")] = None,
    epochs: Annotated[int | None, Option(help="Make exactly this many passes, with no time limit.")] = None,
    seed: Seed = 0,
    device: Annotated[str | None, Option(help="cpu, cuda, ... By default a GPU if there is one.")] = None,
    method: Annotated[Method, Option(help="The whole model, or the bare network with or without the CRF.")] = "full",
    without: Annotated[
        list[str] | None, Option(metavar="PART", help="Leave out lexicon, recent, counts or crf. Repeatable.")
    ] = None,
    scorer: Annotated[Scorer, Option(help="The CRF's score of a whole word.")] = "hidden",
    beam: Annotated[int, Option(help="Width of the beam search.")] = Settings.beam,
    normaliser: Annotated[Normaliser, Option(help="With the tail, probabilities are exact.")] = "tail",
    encoding: Encoding = None,
) -> None:
    """Train a model on your text."""
    from wholeword.storage import check_writable

    if not text and sys.stdin.isatty():
        raise WholewordError("there is no text to train on; name files or folders, or pipe text in")
    check_writable(output)
    with watch_training() as report:
        model = wholeword.train(
            text or ["-"],
            valid=valid,
            minutes=minutes,
            epochs=epochs,
            seed=seed,
            device=device,
            method=method,
            without=without or (),  # type: ignore[arg-type]  # Settings checks the names
            scorer=scorer,
            beam=beam,
            normaliser=normaliser,
            encoding=encoding,
            progress=report,
        )
    model.save(output)
    facts = model.info()
    bits = facts["valid_bits_per_char"]
    quality = "" if bits is None else f", validation {bits:.3f} bits/char"
    print(
        f"wrote {output}: {facts['epochs']:g} epochs of {facts['training_tokens']:,} tokens{quality}",
        file=sys.stderr,
    )
