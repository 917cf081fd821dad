"""`wholeword.train`: from files or strings to a Model."""

import logging
import math
import os
import zlib
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path

from wholeword.errors import WholewordError, check_can_train, check_range
from wholeword.io.atomic import access_to
from wholeword.io.files import PathLike, read_documents
from wholeword.model import Model, load
from wholeword.runtime.kernels import clock
from wholeword.runtime.progress import Report
from wholeword.settings import DEFAULT_MINUTES, MAX_SEED, Method, Normaliser, Part, Scorer, Settings

_WRAP_UP_SECONDS = 4.0  # for the command's start, the last step, saving, and torch's slow exit
_CHOICES = ("method", "without", "scorer", "normaliser", "beam")
_log = logging.getLogger(__name__)


def train(
    paths: PathLike | Iterable[PathLike] = (),
    *,
    texts: str | Iterable[str] = (),
    valid: PathLike | None = None,
    minutes: float | None = None,
    epochs: int | None = None,
    seed: int = 0,
    device: str | None = None,
    start_from: Model | PathLike | None = None,
    method: Method = "full",
    without: Part | Sequence[Part] = (),
    scorer: Scorer = "hidden",
    beam: int = Settings.beam,
    normaliser: Normaliser = "tail",
    encoding: str | None = None,
    distributed: bool = False,
    progress: Report | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    stop: Callable[[], bool] | None = None,
) -> Model:
    """Train on files and folders (`paths`), on strings (`texts`), or on both; or adapt the model `start_from` to them.

    Training ends when validation stops improving or within `minutes` (10 by default). With `epochs` instead, it
    makes exactly that many passes, and the same `seed` gives the same model. With `distributed`, the processes
    that torchrun started train together: each makes the same call, and each gets the model.

    The file `checkpoint` is rewritten every half minute, and `resume` goes on from it. `stop` is asked after each
    step; once it says True, the model so far is returned, with the reason in `info()["unfinished"]`.
    """
    check_can_train()
    began = clock()
    parts = (without,) if isinstance(without, str) else tuple(sorted(set(without)))
    settings = Settings(method, parts, scorer, normaliser, beam)
    check_limits(minutes, epochs, seed)
    if resume and checkpoint is None:
        raise WholewordError("there is nothing to resume from; give the checkpoint's path too")
    minutes = None if epochs else float(minutes or DEFAULT_MINUTES)
    base = (load(start_from) if isinstance(start_from, str | os.PathLike) else start_from) if start_from else None
    if base:
        settings = _settings_of(base, settings)
    sources = base.sources if base else ()
    if checkpoint:  # MODEL.checkpoint holds what will replace MODEL, so it is as private
        sources += access_to(Path(os.fspath(checkpoint).removesuffix(".checkpoint")), Path(checkpoint))
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    documents = chain(read_documents(paths, encoding), ([t] for t in ([texts] if isinstance(texts, str) else texts)))

    from wholeword.training.corpus import load_corpus

    valid_documents = None if valid is None else read_documents([valid], encoding)
    corpus = load_corpus(documents, valid_documents, base.network.vocabulary.words if base else ())

    # torch takes seconds to import, so it waits until the input is known to be good.
    from wholeword.training.checkpoints import Checkpoints
    from wholeword.training.distributed import processes_on
    from wholeword.training.origins import Adaptation
    from wholeword.training.recipe import sized_for
    from wholeword.training.torch_ops import pick_device
    from wholeword.training.trainer import Trainer

    origin = Adaptation(base.network) if base else None
    if origin:
        origin.check_fits(corpus)
    with processes_on(pick_device(device), distributed) as (processes, own_device):
        run = {name: getattr(settings, name) for name in _CHOICES} | corpus.checksums()
        run |= {
            "minutes": minutes,
            "epochs": epochs,
            "seed": seed,
            "device": own_device.type,
            "processes": processes.size,
        }
        run["starting model"] = base and zlib.crc32(
            b"".join(w.tobytes() for _, w in sorted(base.network.weights.items()))
        )
        processes.check_same(run)
        checkpoints = Checkpoints(Path(checkpoint), run, processes, sources) if checkpoint else None
        saved = checkpoints.begin(resume) if checkpoints else None
        sized, recipe = sized_for(len(corpus.ids), settings, own_device.type == "cuda", processes.size, minutes)
        if base:
            sized, recipe = settings, recipe.for_adapting()
        trainer = Trainer(
            corpus,
            sized,
            recipe,
            seed,
            own_device,
            progress,
            processes=processes,
            origin=origin,
            checkpoints=checkpoints,
            stop=stop,
        )
        network = trainer.run(minutes and began + 60 * minutes - _WRAP_UP_SECONDS, epochs, saved)
    if trainer.unfinished == "diverged":
        _log.warning("the loss stopped being finite; the model has the best weights from before that")
    record = {
        "training_tokens": len(corpus.ids),
        "epochs": round(trainer.epochs, 2),
        "seed": seed,
        "adapted": base is not None,
        "unfinished": trainer.unfinished,
        "valid_bits_per_char": trainer.valid_bits if settings.method != "crf" else None,
    }
    return Model(network, record, sources=sources)


def check_limits(minutes: float | None, epochs: int | None, seed: int) -> None:
    if minutes is not None and epochs is not None:
        raise WholewordError("both minutes and epochs were given; give only one")
    for name, value in (("minutes", minutes), ("epochs", epochs)):
        if value is not None and not 0 < value < math.inf:
            raise WholewordError(f"{name} is {value}; give a number above 0")
    check_range("seed", seed, 0, MAX_SEED)


def _settings_of(base: Model, asked: Settings) -> Settings:
    for name in _CHOICES:
        if getattr(asked, name) not in (getattr(Settings, name), getattr(base.network.settings, name)):
            raise WholewordError(
                f"an adapted model keeps the {name} of the one that it starts from; leave --{name} out"
            )
    return base.network.settings
