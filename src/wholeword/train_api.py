"""`wholeword.train`: from files or strings to a Model."""

import math
import os
import time
from collections.abc import Iterable, Sequence
from itertools import chain

from wholeword.errors import WholewordError, check_can_train, check_range
from wholeword.model import Model
from wholeword.progress import Report
from wholeword.settings import DEFAULT_MINUTES, MAX_SEED, Method, Normaliser, Part, Scorer, Settings
from wholeword.text.files import PathLike, read_documents

_WRAP_UP_SECONDS = 4.0  # for the command's start, the last step, saving, and torch's slow exit


def train(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    texts: str | Iterable[str] = (),
    valid: PathLike | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    seed: int = 0,
    device: str | None = None,
    method: Method = "full",
    without: Part | Sequence[Part] = (),
    scorer: Scorer = "hidden",
    beam: int = Settings.beam,
    normaliser: Normaliser = "tail",
    encoding: str | None = None,
    distributed: bool = False,
    progress: Report | None = None,
) -> Model:
    """Train on files and folders (`paths`), on strings (`texts`), or on both.

    Training ends when validation stops improving or within `minutes` (10 by default). With `epochs` instead, it
    makes exactly that many passes, and the same `seed` gives the same model. With `distributed`, the processes
    that torchrun started train together: each makes the same call, and each gets the model.
    """
    check_can_train()
    began = time.monotonic()
    parts = (without,) if isinstance(without, str) else tuple(sorted(set(without)))
    settings = Settings(method, parts, scorer, normaliser, beam)
    check_limits(minutes, epochs, seed)
    deadline = None if epochs else began + 60 * (minutes or DEFAULT_MINUTES) - _WRAP_UP_SECONDS
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    documents = chain(read_documents(paths, encoding), ([t] for t in ([texts] if isinstance(texts, str) else texts)))

    from wholeword.training.corpus import load_corpus

    corpus = load_corpus(documents, None if valid is None else read_documents([valid], encoding))

    # torch takes seconds to import, so it waits until the input is known to be good.
    from wholeword.training.recipe import sized_for
    from wholeword.training.team import team_on
    from wholeword.training.torch_ops import pick_device
    from wholeword.training.trainer import Trainer

    with team_on(pick_device(device), distributed) as (team, own_device):
        team.check_same((settings, minutes, epochs, seed, corpus.words), corpus.ids)
        sized = sized_for(len(corpus.ids), settings, own_device.type == "cuda", team.size)
        trainer = Trainer(corpus, *sized, seed, own_device, progress, team=team)
        network = trainer.run(deadline, epochs)
    record = {
        "training_tokens": len(corpus.ids),
        "epochs": round(trainer.epochs, 2),
        "seed": seed,
        "valid_bits_per_char": trainer.valid_bits if method != "crf" else None,
    }
    return Model(network, record)


def check_limits(minutes: float | None, epochs: int | None, seed: int) -> None:
    if minutes is not None and epochs is not None:
        raise WholewordError("both minutes and epochs were given; give only one")
    for name, value in (("minutes", minutes), ("epochs", epochs)):
        if value is not None and not 0 < value < math.inf:
            raise WholewordError(f"{name} is {value}; give a number above 0")
    check_range("seed", seed, 0, MAX_SEED)
