"""Tell which rows of a study's table make up each text, and in what order, or refuse."""

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from wholeword.io.tables import Table
from wholeword.scoring.positions import by_position, find_position
from wholeword.scoring.study_rows import CONDITIONS, READERS, Key, Study, Word

ROW_ORDER = "none"  # as the position: the user vouches for the rows as they stand

_OR_AS_IS = f"or --position {ROW_ORDER} if the rows are whole texts in reading order"
_NUMBER_THEM = f"give --position with the column that numbers each text's words, {_OR_AS_IS}"
_SURELY_SORTED = 8  # words in alphabetical order


def texts_of(table: Table, column: str, groups: Sequence[str], position: str | None = None) -> list[list[Word]]:
    study = Study.of(table, column, groups)
    if position == ROW_ORDER:
        return [text for own in _by_row(study).values() for text in own]
    if (place := table.column(position) if position else find_position(study)) is None:
        _check_order(study)
        grouped = _by_row(study)
        _check_readers_agree(study, grouped)
        texts = [text for own in grouped.values() for text in own]
    else:
        texts = [copy for text in by_position(study, place) if text for copy in _copies(text)]
    for other in study.others:
        if study.is_called(other, CONDITIONS):
            _check_conditions_agree(study, texts, other)
        _check_not_run_together(study, texts, other)
    return texts


def _by_row(study: Study) -> dict[Key, list[list[Word]]]:
    grouped: dict[Key, list[list[Word]]] = {}
    for key, run in groupby(study.words, study.keys.__getitem__):
        grouped.setdefault(key, []).extend(_copies([Word(study.words[row], [row]) for row in run]))
    for key, runs in grouped.items():
        if len(set(map(_spelled, runs))) == 1:
            continue  # the same text for another reader
        if any(len(run) > 1 for run in runs):
            raise study.fault(
                next(run for run in runs if _spelled(run) != _spelled(runs[0]))[0].rows[0],
                f"the group {' '.join(key)!r} comes again, and its words differ; give --position with the column "
                "that numbers each text's words, or add a --group that tells the texts apart",
            )
        grouped[key] = _copies([word for (word,) in runs])  # sorted by position
    return grouped


def _spelled(text: Iterable[Word]) -> tuple[str, ...]:
    return tuple(word.text for word in text)


def _copies(text: list[Word]) -> list[list[Word]]:
    """A text that is given several times over starts afresh each time."""
    joined = "".join(word.text.replace("\0", "") + "\0" for word in text)
    size = joined.count("\0", 0, (joined + joined).find(joined, 1))
    return [text[start : start + size] for start in range(0, len(text), size)] if size > 1 else [text]


def _check_order(study: Study) -> None:
    """With no column of positions, the rows must show no sign of having been sorted."""
    rows_of: dict[Key, list[int]] = {}
    for row in study.words:
        rows_of.setdefault(study.keys[row], []).append(row)
    for column in study.others:
        if (early := _out_of_order(study, rows_of.values(), column)) is not None:
            cure = f"give {study.option('--position', column)}, {_OR_AS_IS}"
            raise study.fault(early, f"the rows seem to be out of order, or some are missing; {cure}")
    for rows in (list(study.words), *rows_of.values()):
        letters = ["".join(filter(str.isalnum, study.words[row].casefold())) for row in rows[:5000]]
        rises = [a < b for a, b in pairwise(letters) if a != b]
        if len(rises) >= _SURELY_SORTED and not 0.1 < sum(rises) / len(rises) < 0.9:
            raise study.fault(rows[0], f"the words are in alphabetical order; {_NUMBER_THEM}")
        doubled = sum(study.words[a] == study.words[b] for a, b in pairwise(rows))
        if len(rows) >= 4 and rises and 2 * doubled >= len(rows):
            raise study.fault(rows[0], f"each word comes several times in a row; {_NUMBER_THEM}")


def _out_of_order(study: Study, groups: Iterable[list[int]], column: int) -> int | None:
    """If this column counts each group's words from 0 or 1, as positions do: a row that does not follow it."""
    found = None
    for rows in groups:
        numbers, words = [], dict[int, str]()
        for row in rows:
            number = study.number(row, column)
            if number is None or words.setdefault(number, study.words[row]) != study.words[row]:
                return None
            numbers.append(number)
        first, last = min(words), max(words)
        if first > 1 or last - first >= 2 * len(words):
            return None
        if found is None and len(words) > 2:
            places = enumerate(zip(rows, numbers, strict=True))
            found = next((row for n, (row, number) in places if number != first + n % len(words)), None)
    return found


def _check_readers_agree(study: Study, grouped: dict[Key, list[list[Word]]]) -> None:
    for part in (part for part, column in enumerate(study.groups) if study.is_called(column, READERS)):
        versions: dict[Key, dict[tuple[str, ...], int]] = {}
        for key, (text, *_) in grouped.items():
            versions.setdefault(key[:part] + key[part + 1 :], {}).setdefault(_spelled(text), text[0].rows[0])
        for own in versions.values():
            longest = max(own, key=len)
            for words, row in own.items():
                rest = iter(longest)
                if words != longest and all(word in rest for word in words):
                    raise study.fault(row, f"this reader lacks words that another has; {_NUMBER_THEM}")


def _check_conditions_agree(study: Study, texts: list[list[Word]], column: int) -> None:
    """A word that only some conditions have is no context for the others."""
    for text in texts:
        sizes = [len({study.cell(row, column) for row in word.rows} - {""}) for word in text]
        if 0 < min(sizes) < max(sizes):
            word = text[sizes.index(min(sizes))]
            cure = f"add {study.option('--group', column)}"
            raise study.fault(word.rows[0], f"only some conditions have {word.text[:40]!r}; {cure}")


def _check_not_run_together(study: Study, texts: list[list[Word]], column: int) -> None:
    """Refuse a text that this column cuts into conditions, readers, or parts with nearly the same words."""
    is_named = study.is_called(column, CONDITIONS) or study.is_called(column, READERS)
    for text in texts:
        parts: list[list[Word]] = []
        label = None
        for word in text:
            labels = {study.cell(row, column) for row in word.rows}
            if len(labels) > 1:
                parts = []
                break
            if not parts or labels not in ({""}, label):
                if parts and len(parts[-1]) == 1:  # it describes words, not texts
                    return
                parts.append([])
                label = labels
            parts[-1].append(word)
        if len(parts) > 1 and len(parts[-1]) > 1 and (is_named or all(_are_alike(*pair) for pair in pairwise(parts))):
            raise study.fault(
                parts[1][0].rows[0],
                f"another text seems to start within the group; add {study.option('--group', column)}, "
                f"or --position {ROW_ORDER} if it is one text in reading order",
            )


def _are_alike(one: list[Word], other: list[Word]) -> bool:
    words, others = set(_spelled(one)), set(_spelled(other))
    return 2 * len(words & others) > max(len(words), len(others))
