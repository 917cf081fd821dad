"""Read n-best lists, as JSON Lines or as Kaldi writes them."""

import json
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from wholeword.errors import WholewordError
from wholeword.io.files import PathLike, name_of, read_lines
from wholeword.text.tokenizer import normalise

MAX_HYPOTHESES = 10_000  # of one utterance
ACOUSTIC_SCALE = 0.1  # Kaldi's usual one

_KALDI_KEY = re.compile(r"(.+)-(\d{1,9})")
_NOT_SCORES = {"id", "document", "text", "reference", "start", "end", "duration", "tokens"}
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


@dataclass(frozen=True)
class KaldiFiles:
    costs: Sequence[PathLike] = ()
    acoustic_costs: PathLike | None = None
    acoustic_scale: float = ACOUSTIC_SCALE
    words: PathLike | None = None  # the table of word ids


def read_nbest(
    path: PathLike,
    kaldi: KaldiFiles | None = None,
    references: PathLike | None = None,
    encoding: str | None = None,
    score_fields: Sequence[str] = (),
) -> tuple[list[Utterance], bool]:
    """The utterances, and whether the file was JSON. `score_fields` add up; a minus before one makes it a cost."""
    kaldi = kaldi or KaldiFiles()
    lines = _numbered(path, encoding)
    if not (first := next(lines, None)):
        raise WholewordError(f"{name_of(path)} has no hypotheses; give an n-best list")
    is_json = first[1].startswith(("{", "["))
    if is_json and (kaldi.costs or kaldi.acoustic_costs or kaldi.words):
        raise WholewordError(
            "--costs, --acoustic-costs and --words are for Kaldi's text; in JSON Lines give each text and its score"
        )
    if score_fields and not is_json:
        raise WholewordError("--score is for JSON Lines; with Kaldi's text give --costs")
    lines = chain([first], lines)
    utterances = _from_json(lines, score_fields) if is_json else _from_kaldi(lines, kaldi, encoding)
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
        if line.startswith('{"'):
            raise WholewordError(f"{place} is JSON, but the first line is not; remove what comes before the records")
        key, *rest = line.split(maxsplit=1)
        if key in values:
            raise WholewordError(f"{place}: {key[:40]} comes twice; start each line with a key of its own")
        values[key] = "".join(rest)
    return values


def _from_json(lines: Iterable[tuple[str, str]], score_fields: Sequence[str]) -> list[Utterance]:
    utterances: dict[str | int, Utterance] = {}
    unread: dict[str, None] = {}
    for number, (place, line) in enumerate(lines, 1):
        try:
            row = json.loads(line)
            key = _of_type(row.get("id", number) if "hypotheses" in row else row["id"], (str, int))
            if "hypotheses" in row and key in utterances:
                raise WholewordError(f"{place}: the id {key} comes twice; give each utterance its own")
            utterance = utterances.setdefault(key, Utterance(key, document=row.get("document")))
            for fields in _hypotheses(row):
                utterance.texts.append(normalise(_of_type(fields["text"], str)))
                if score_fields:
                    utterance.scores.append(sum(_term(place, fields, name) for name in score_fields))
                    continue
                others = [k for k in fields if k != "score" and k not in _NOT_SCORES and _has_number(fields[k])]
                if others and "score" not in fields:
                    raise WholewordError(
                        f"{place}: {others[0]!r} is not read; give --score {others[0]} if higher is better, "
                        f'--score=-{others[0]} if lower is, or "score": null to go by the order'
                    )
                unread |= dict.fromkeys(others)
                utterance.scores.append(None if fields.get("score") is None else _finite(fields["score"]))
            if row.get("reference") is not None:
                utterance.reference = normalise(_of_type(row["reference"], str))
        except WholewordError:
            raise
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
            raise WholewordError(f"{place} is not an n-best list; give lines such as {_JSON_SHAPE}") from error
    if unread:
        names = ", ".join(map(repr, list(unread)[:5]))
        warnings.warn(f"only 'score' is read, not {names}; name each field that counts with --score", stacklevel=3)
    return list(utterances.values())


def _hypotheses(row: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A list of numbers beside the hypotheses is a field of each."""
    if "hypotheses" not in row:
        yield row
        return
    hypotheses = _of_type(row["hypotheses"], list)
    beside = {k: v for k, v in row.items() if k != "hypotheses" and isinstance(v, list) and len(v) == len(hypotheses)}
    for rank, hypothesis in enumerate(hypotheses):
        own = {"text": hypothesis} if isinstance(hypothesis, str) else _of_type(hypothesis, dict)
        yield {name: values[rank] for name, values in beside.items()} | own


def _has_number(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_has_number, value.values() if isinstance(value, dict) else value))
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return not isinstance(value, bool)


def _term(place: str, fields: dict[str, Any], name: str) -> float:
    key = name.removeprefix("-")
    try:
        return _finite(fields[key]) * (1 if key == name else -1)
    except (KeyError, TypeError, ValueError) as error:
        raise WholewordError(
            f"{place}: a hypothesis has no number in {key!r}; give --score a field that has"
        ) from error


def _from_kaldi(lines: Iterable[tuple[str, str]], kaldi: KaldiFiles, encoding: str | None) -> list[Utterance]:
    scales = [(path, 1.0) for path in kaldi.costs]
    if kaldi.acoustic_costs:
        scales.append((kaldi.acoustic_costs, kaldi.acoustic_scale))
    tables = [(name_of(path), _keyed(_numbered(path, encoding)), scale) for path, scale in scales]
    ranked: dict[str, list[tuple[int, str, float | None]]] = {}
    for key, text in _in_words(_keyed(lines), kaldi.words, encoding).items():
        if not (match := _KALDI_KEY.fullmatch(key)):
            raise WholewordError(
                f"the key {key[:40]!r} has no rank; give lines such as 'utt7-1 see you', or JSON Lines"
            )
        score = 0.0
        for name, table, scale in tables:
            try:
                score -= scale * _finite(table[key])
            except (KeyError, ValueError) as error:
                raise WholewordError(f"{name} has no cost for {key}; give lines such as '{key} 12.5'") from error
        ranked.setdefault(match[1], []).append((int(match[2]), text, score if tables else None))
    in_order = {key: sorted(rows, key=lambda row: row[0]) for key, rows in ranked.items()}
    found = [Utterance(key, [row[1] for row in rows], [row[2] for row in rows]) for key, rows in in_order.items()]
    # Kaldi ranks by the scaled sum, so an unscaled one shows as another order.
    if not kaldi.acoustic_costs and (odd := [u.id for u in found if max(u.first_pass()) > u.first_pass()[0]]):
        warnings.warn(
            f"by these costs {odd[0]}'s first hypothesis is not its best; "
            "if one file is Kaldi's acoustic costs, give it as --acoustic-costs, which scales it",
            stacklevel=3,
        )
    return found


def _in_words(texts: dict[str, str], table: PathLike | None, encoding: str | None) -> dict[str, str]:
    used = dict.fromkeys(word for text in texts.values() for word in text.split())
    if not table:
        if used and all(map(str.isdecimal, used)):
            raise WholewordError(
                "every word is an integer; give Kaldi's table of word ids with --words words.txt, "
                "or JSON Lines if the numbers are the text"
            )
        return texts
    words = {}
    for place, line in _numbered(table, encoding):
        if len(parts := line.rsplit(maxsplit=1)) < 2 or not parts[1].isdecimal():
            raise WholewordError(f"{place} is not a word and its id; give lines such as 'see 412'")
        words[parts[1]] = parts[0]
    if lacking := [word for word in used if word not in words]:
        raise WholewordError(f"{name_of(table)} has no id {lacking[0][:40]}; give the table that these lists came from")
    return {key: " ".join(words[word] for word in text.split()) for key, text in texts.items()}


def _of_type(value: Any, kinds: type | tuple[type, ...]) -> Any:
    if not isinstance(value, kinds):
        raise TypeError
    return value


def _finite(value: str | float) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError
    return number
