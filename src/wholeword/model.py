"""The model as users hold it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wholeword.errors import check_range
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.measures import Measures
from wholeword.inference.sampling import generate
from wholeword.io import model_file
from wholeword.io.atomic import Access, access_to
from wholeword.io.model_format import FORMAT_VERSION
from wholeword.keyboard.blocklist import Blocked, Blocklist, as_blocklist
from wholeword.keyboard.readings import Policy
from wholeword.keyboard.session import Session, checked_beam
from wholeword.keyboard.suggesting import Suggestion
from wholeword.network.network import Network
from wholeword.scoring.bits import WordScore, score_stream
from wholeword.scoring.documents import DocumentScore, score_document
from wholeword.scoring.surprisal import Surprisal, score_words
from wholeword.settings import DEFAULT_MAX_WORDS, MAX_SEED


class Model:
    """A trained model. Using it never changes it."""

    def __init__(
        self,
        network: Network,
        record: model_file.Record,
        format_version: int = FORMAT_VERSION,
        sources: tuple[Access, ...] = (),
    ) -> None:
        self.network = network
        self.sources = sources  # of the files that it came from; no copy is more readable than they are
        self.record = record
        self._format_version = format_version

    def predict(
        self,
        text: str,
        k: int = 3,
        beam: int | None = None,
        *,
        blocked: Blocked | Blocklist = (),
        known_only: bool = False,
        fuzzy: bool = False,
        offensive: bool = False,
    ) -> list[Suggestion]:
        """After a space, the k likeliest next words; inside a word, its k likeliest completions."""
        with self.session(
            watching=False, blocked=blocked, known_only=known_only, fuzzy=fuzzy, offensive=offensive
        ) as session:
            return session.predict(text, k, beam)

    def session(
        self,
        profile: str | os.PathLike[str] | None = None,
        *,
        learning: bool = True,
        watching: bool = True,
        blocked: Blocked | Blocklist = (),
        known_only: bool = False,
        fuzzy: bool = False,
        offensive: bool = False,
    ) -> Session:
        """A predictor for one text box. It reads only what changed, and keeps what it learns in `profile` if given.

        Without `watching`, only `learn` teaches it.
        """
        return Session(
            self.network, profile, learning, as_blocklist(blocked), Policy(known_only, fuzzy, offensive), watching
        )

    def score(self, text: str, by_line: bool = False, *, cache: bool | None = None) -> list[WordScore]:
        """The bits of each word, punctuation mark and line end.

        With `by_line`, each line is judged on its own: it starts afresh and, unless `cache` says so, gains nothing by
        repeating itself.
        """
        return list(self.score_stream([text], by_line, cache=cache))

    def score_stream(
        self, chunks: Iterable[str], by_line: bool = False, *, cache: bool | None = None
    ) -> Iterator[WordScore]:
        """`score` in constant memory, for a text given in pieces, such as an open file."""
        uses_cache = not by_line if cache is None else cache
        return score_stream(self.network if uses_cache else self.network.without_cache, chunks, by_line)

    def score_document(self, text: str, *, cache: bool = False) -> DocumentScore:
        """The figures that `score --documents` adds to a record."""
        return score_document(self.network if cache else self.network.without_cache, text)

    def score_words(self, words: Iterable[str], *, entropy: bool = False) -> list[Surprisal]:
        """For the words of one text, each with its punctuation: the columns that `score --table` adds."""
        return score_words(self.network, words, entropy)

    def evaluate(
        self, text: str | Iterable[str], beam: int | None = None, max_words: int | None = DEFAULT_MAX_WORDS
    ) -> Measures:
        """Bits per character over a text or its pieces; the ranking measures over its first `max_words` words."""
        chunks = [text] if isinstance(text, str) else text
        return evaluate(self.network, chunks, checked_beam(self.network, beam), max_words)

    def generate(
        self, text: str = "", words: int = 20, seed: int | None = None, *, blocked: Blocked | Blocklist = ()
    ) -> str:
        """`text`, followed by `words` sampled words."""
        check_range("seed", seed or 0, 0, MAX_SEED)
        return generate(self.network, text, words, seed, as_blocklist(blocked).after)

    def info(self) -> dict[str, Any]:
        vocabulary, pretrained = self.network.vocabulary, self.network.pretrained
        return {
            "format_version": self._format_version,
            **asdict(self.network.settings),
            "parameters": sum(weight.size for weight in self.network.weights.values()),
            "lexicon_words": len(vocabulary.lexicon),
            "distinct_tokens": len(vocabulary.counts),
            "characters": len(vocabulary.alphabet.characters),
            "language": vocabulary.language or None,
            "listed_words": len(vocabulary.listed.words) if vocabulary.listed else 0,
            "pretrained": pretrained and pretrained.name,
            "pretrained_revision": pretrained and pretrained.revision,
            **self.record,
        }

    def save(self, path: str | os.PathLike[str], *, eight_bit: bool = False) -> None:
        """With `eight_bit` the file is smaller, and its model is slightly different."""
        model_file.save(Path(path), self.network, self.record, eight_bit, self.sources)


def load(path: str | os.PathLike[str]) -> Model:
    return Model(*model_file.load(Path(path)), access_to(Path(path)))
