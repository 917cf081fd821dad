"""`wholeword.train`: from files or strings to a Model."""

import logging
import math
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, starmap
from pathlib import Path

from wholeword.errors import WholewordError, check_can_train, check_range
from wholeword.io.atomic import access_to
from wholeword.io.files import PathLike, read_documents
from wholeword.io.prose import ProseReader
from wholeword.model import Model, load
from wholeword.runtime.kernels import clock
from wholeword.runtime.progress import Report
from wholeword.settings import (
    DEFAULT_MINUTES,
    MAX_SEED,
    Format,
    Method,
    Normaliser,
    Part,
    Scorer,
    Settings,
    check_choice,
)
from wholeword.text.tokenizer import TOKENIZER
from wholeword.training.corpus import Document, load_corpus
from wholeword.training.word_lists import WordLists, has_text, kept_words

_WRAP_UP_SECONDS = 4.0  # for the command's start, the last step, saving, and torch's slow exit
_FITTING_SHARE, _MOST_FITTING_SECONDS = 0.15, 30  # of the time, for weighing a pretrained model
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
    language: str | None = None,
    words: PathLike | Iterable[PathLike] = (),
    pretrained: PathLike | None = None,
    format: Format | None = None,
    field: str = "text",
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

    `language`, the files `words` and the model `pretrained` add what the text lacks, and with them it may be left out.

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
    check_choice("format", format or "text", Format)
    if resume and checkpoint is None:
        raise WholewordError("there is nothing to resume from; give the checkpoint's path too")
    minutes = None if epochs else float(minutes or DEFAULT_MINUTES)
    base = (load(start_from) if isinstance(start_from, str | os.PathLike) else start_from) if start_from else None
    if base and has_text(base):
        settings = _settings_of(base, settings)
    sources = base.sources if base else ()
    if checkpoint:  # MODEL.checkpoint holds what will replace MODEL, so it is as private
        sources += access_to(Path(os.fspath(checkpoint).removesuffix(".checkpoint")), Path(checkpoint))
    lists = WordLists.read(language, _several(words), encoding)
    if ((lists or pretrained) and settings.method != "full") or (lists and not settings.has("counts")):
        raise WholewordError("word lists and pretrained models join the full model; leave out --method and --without")
    documents = _documents(paths, texts, reader := ProseReader(format, field), encoding)
    is_textless = documents is None and bool(lists or pretrained)
    valid_documents = None if valid is None else starmap(ProseReader(format, field), read_documents([valid], encoding))
    if not is_textless:
        tokenizer = base.network.vocabulary.tokenizer if base and has_text(base) else TOKENIZER
        corpus = load_corpus(documents or (), valid_documents, chain(kept_words(base), lists.seen), tokenizer)
        if read := reader.summary():
            _log.info("read %s: %s tokens", read, f"{len(corpus.ids) + len(corpus.held_out):,}")

    # torch takes seconds to import, so it waits until the input is known to be good.
    from wholeword.training import attaching
    from wholeword.training.checkpoints import Checkpoints
    from wholeword.training.distributed import processes_on
    from wholeword.training.knowledge import Knowledge
    from wholeword.training.origins import Adaptation
    from wholeword.training.recipe import for_drawn_text, sized_for
    from wholeword.training.torch_ops import pick_device
    from wholeword.training.trainer import Trainer

    knowledge = Knowledge(lists, os.fspath(pretrained) if pretrained else None, base)
    if is_textless and base:
        return knowledge.added_to(base, valid_documents, sources)
    if is_textless:
        corpus = knowledge.drawn_corpus(seed)
    origin, attached = knowledge.origin(corpus), knowledge.pretrained
    deadline = began + 60 * minutes - _WRAP_UP_SECONDS if minutes else math.inf
    fitting = min(_MOST_FITTING_SECONDS, 60 * minutes * _FITTING_SHARE) if minutes and attached else 0
    with processes_on(pick_device(device), distributed) as (processes, own_device):
        run = {name: getattr(settings, name) for name in _CHOICES} | corpus.checksums()
        run |= {
            "minutes": minutes,
            "epochs": epochs,
            "seed": seed,
            "language": language,
            "word list": zlib.crc32(ascii(lists.own).encode()),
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
        if isinstance(origin, Adaptation):
            sized, recipe = settings, recipe.for_adapting()
        if is_textless:
            sized, recipe = for_drawn_text(sized, recipe)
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
        network = trainer.run(deadline - fitting if minutes else None, epochs, saved)
    if trainer.unfinished == "diverged":
        _log.warning("the loss stopped being finite; the model has the best weights from before that")
    bits = trainer.valid_bits if settings.method != "crf" and not is_textless else None
    if attached and is_textless:
        attached = attaching.alone(attached)
    elif attached and not trainer.unfinished:
        judged = trainer.for_validation(dict(network.weights))
        attached, deadline = attaching.primed(attached, corpus), max(deadline, clock() + fitting)
        attached, bits = attaching.fitted(attached, judged, corpus.valid, deadline)
    record = {
        "training_tokens": 0 if is_textless else len(corpus.ids),
        "epochs": round(trainer.epochs, 2),
        "seed": seed,
        "adapted": isinstance(origin, Adaptation),
        "unfinished": trainer.unfinished,
        "valid_bits_per_char": bits,
        "word_lists": knowledge.credits,
    }
    return Model(replace(network, pretrained=attached), record, sources=sources)


def _several(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def _documents(
    paths: PathLike | Iterable[PathLike], texts: str | Iterable[str], reader: ProseReader, encoding: str | None
) -> Iterator[Document] | None:
    """None if there are neither files nor strings."""
    strings = ([text] for text in ([texts] if isinstance(texts, str) else texts))
    documents = chain(starmap(reader, read_documents(_several(paths), encoding)), strings)
    return None if (first := next(documents, None)) is None else chain([first], documents)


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
