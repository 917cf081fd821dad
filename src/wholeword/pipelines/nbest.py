"""Read n-best lists, as JSON Lines or as Kaldi writes them."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from wholeword.errors import WholewordError
from wholeword.text.files import PathLike, name_of, read_lines
from wholeword.text.tokens import normalise

MAX_HYPOTHESES = 10_000  # of one utterance

_KALDI_KEY = re.compile(r"(.+)-(\d{1,9})")
_JSON_SHAPE = '{"id": "a", "hypotheses": [{"text": "see you", "score": -1.5}]}'


@dataclass
class Utterance:
    id: str | int
    texts: list[str] = field(default_factory=list)
    scores: list[float | None] = field(default_factory=list)  # the recogniser's; higher is better
    reference: str | None = None
    document: object = None

    def first_pass(self) -> list[float]:
        """A list with no scores is taken to be in order, each a unit behind the one before."""
        return [-rank if score is None else score for rank, score in enumerate(self.scores)]


def read_nbest(
    path: PathLike, costs: Sequence[PathLike] = (), references: PathLike | None = None, encoding: str | None = None
) -> tuple[list[Utterance], bool]:
    """The utterances, and whether the file was JSON."""
    lines = _numbered(path, encoding)
    if not (first := next(lines, None)):
        raise WholewordError(f"{name_of(path)} has no hypotheses; give an n-best list")
    is_json = first[1].startswith(("{", "["))
    if is_json and costs:
        raise WholewordError("--costs is for Kaldi's text; in JSON Lines give each hypothesis a score")
    lines = chain([first], lines)
    utterances = _from_json(lines) if is_json else _from_kaldi(lines, costs, encoding)
    for utterance in utterances:
        if not 0 < len(utterance.texts) <= MAX_HYPOTHESES:
            raise WholewordError(
                f"{utterance.id} has {len(utterance.texts):,} hypotheses; give 1 to {MAX_HYPOTHESES:,}"
            )
        if 0 < utterance.scores.count(None) < len(utterance.scores):
            raise WholewordError(f"only some hypotheses of {utterance.id} have a score; give all or none")
    if references:
        truth = _keyed(_numbered(references, encoding))
        for utterance in utterances:
            utterance.reference = truth.get(str(utterance.id))
    lacking = [utterance.id for utterance in utterances if utterance.reference is None]
    if lacking and (references or len(lacking) < len(utterances)):
        raise WholewordError(f"{lacking[0]} has no reference; give one for every utterance")
    return utterances, is_json


def _numbered(path: PathLike, encoding: str | None) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place."""
    lines = enumerate(read_lines(path, encoding), 1)
    return ((f"{name_of(path)}, line {number}", normalise(line.strip())) for number, line in lines if line.strip())


def _keyed(lines: Iterable[tuple[str, str]]) -> dict[str, str]:
    values: dict[str, str] = {}
    for place, line in lines:
        key, *rest = line.split(maxsplit=1)
        if key in values:
            raise WholewordError(f"{place}: {key[:40]} comes twice; start each line with a key of its own")
        values[key] = "".join(rest)
    return values


def _from_json(lines: Iterable[tuple[str, str]]) -> list[Utterance]:
    utterances: dict[str | int, Utterance] = {}
    for number, (place, line) in enumerate(lines, 1):
        try:
            row = json.loads(line)
            key = _of_type(row.get("id", number) if "hypotheses" in row else row["id"], (str, int))
            if "hypotheses" in row and key in utterances:
                raise WholewordError(f"{place}: the id {key} comes twice; give each utterance its own")
            utterance = utterances.setdefault(key, Utterance(key, document=row.get("document")))
            for hypothesis in _of_type(row.get("hypotheses", [row]), list):
                fields: Any = {"text": hypothesis} if isinstance(hypothesis, str) else hypothesis
                utterance.texts.append(normalise(_of_type(fields["text"], str)))
                if unread := "score" not in fields and [k for k in fields if re.search("score|cost|prob|conf", k)]:
                    raise WholewordError(f'{place}: {unread[0]!r} is not read; call it "score", with higher better')
                utterance.scores.append(None if fields.get("score") is None else _finite(fields["score"]))
            if row.get("reference") is not None:
                utterance.reference = normalise(_of_type(row["reference"], str))
        except WholewordError:
            raise
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
            raise WholewordError(f"{place} is not an n-best list; give lines such as {_JSON_SHAPE}") from error
    return list(utterances.values())


def _from_kaldi(lines: Iterable[tuple[str, str]], costs: Sequence[PathLike], encoding: str | None) -> list[Utterance]:
    tables = {name_of(path): _keyed(_numbered(path, encoding)) for path in costs}
    ranked: dict[str, list[tuple[int, str, float | None]]] = {}
    for key, text in _keyed(lines).items():
        if not (match := _KALDI_KEY.fullmatch(key)):
            raise WholewordError(
                f"the key {key[:40]!r} has no rank; give lines such as 'utt7-1 see you', or JSON Lines"
            )
        score = 0.0
        for name, table in tables.items():
            try:
                score -= _finite(table[key])
            except (KeyError, ValueError) as error:
                raise WholewordError(f"{name} has no cost for {key}; give lines such as '{key} 12.5'") from error
        ranked.setdefault(match[1], []).append((int(match[2]), text, score if tables else None))
    in_order = {key: sorted(rows, key=lambda row: row[0]) for key, rows in ranked.items()}
    return [Utterance(key, [row[1] for row in rows], [row[2] for row in rows]) for key, rows in in_order.items()]


def _of_type(value: Any, kinds: type | tuple[type, ...]) -> Any:
    if not isinstance(value, kinds):
        raise TypeError
    return value


def _finite(value: str | float) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError
    return number
