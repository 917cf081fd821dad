"""Build a study's texts from the column that numbers their words."""

from collections import Counter
from itertools import chain, combinations, pairwise

from wholeword.errors import WholewordError
from wholeword.scoring.study_rows import POSITIONS, READERS, REGIONS, Key, Study, Word

Texts = dict[Key, dict[int, Word]]


def find_position(study: Study) -> int | None:
    """By its name, and by its numbers, since "pos" may also be the part of speech."""
    for names in (POSITIONS, REGIONS):
        named = (column for column in study.others if study.is_called(column, names))
        numbers = {column: [study.number(row, column) for row in study.words] for column in named}
        found = [column for column, own in numbers.items() if 2 * own.count(None) < len(own)]
        for one, other in pairwise(found):
            if len({(a or 0) - (b or 0) for a, b in zip(numbers[one], numbers[other], strict=True)}) > 1:
                options = " or ".join(study.option("--position", column) for column in found)
                raise WholewordError(f"{study.table.name} numbers its words in several ways; give {options}")
        if found:
            return found[0]
    return None


def by_position(study: Study, column: int) -> list[list[Word]]:
    texts: Texts = {}
    for row, key in enumerate(study.keys):
        word, number = study.words.get(row, ""), study.number(row, column)
        if number is None:
            if word:
                raise study.fault(row, f"{word[:40]!r} has no whole number as its position; give it one")
        elif not _add(texts.setdefault(key, {}), number, Word(word, [row])):
            other = texts[key][number]
            raise study.fault(
                row,
                f"position {number} is {word[:40]!r} here but {other.text[:40]!r} in line "
                f"{study.table.rows[other.rows[0]].line}; {_how_to_tell_apart(study, column)}",
            )
    for part in reversed(range(len(study.groups))):
        if study.is_called(study.groups[part], READERS):
            texts = _pooled(texts, part) or texts
    _check_whole(study, texts)
    return [[word for _, word in sorted(text.items()) if word.text] for text in texts.values()]


def _add(text: dict[int, Word], number: int, word: Word) -> bool:
    """False if another word has that place. A row with no word only shows that the place exists."""
    if number not in text or not text[number].text:
        text[number] = Word(word.text, list(word.rows))
    elif word.text == text[number].text:
        text[number].rows.extend(word.rows)
    elif word.text:
        return False
    return True


def _pooled(texts: Texts, part: int) -> Texts | None:
    """Without the reader's part of the key, if all read the same words, so that they fill each other's gaps."""
    pooled: Texts = {}
    for key, text in texts.items():
        pool = pooled.setdefault(key[:part] + key[part + 1 :], {})
        if not all(_add(pool, number, word) for number, word in text.items()):
            return None
    return pooled if sum(map(len, pooled.values())) < sum(map(len, texts.values())) else None


def _check_whole(study: Study, texts: Texts) -> None:
    """A word that no row has would be missing from the context of all that follow."""
    numbered = [(sorted(text), text) for text in texts.values()]
    uses = Counter(number for numbers, _ in numbered for number in numbers)
    step = 10 if all(number % 10 == 0 for number in uses) else 1
    ends, runs_on = {numbers[-1] for numbers, _ in numbered}, len(texts) > 1 and max(uses.values()) == 1
    for numbers, text in numbered:
        start = numbers[0] if runs_on or numbers[0] - step in ends else step
        for before, number in pairwise([start - step, *numbers]):
            if number - before > step:
                readers = "leave any column of readers out of --group, or " * (len(study.groups) > 1)
                raise study.fault(
                    text[number].rows[0],
                    f"no row of this text has position {before + step}, so the context is unknown; "
                    f"{readers}add that row, with its word if the text has one there",
                )


def _how_to_tell_apart(study: Study, position: int) -> str:
    sizes = {c: len({study.cell(row, c) for row in study.words}) for c in study.others if c != position}
    # A measurement differs from row to row, and so tells any rows apart.
    labels = [column for column, size in sizes.items() if 1 < size <= max(2, len(study.words) / 2)]
    labels.sort(key=lambda column: (study.is_called(column, READERS), sizes[column]))
    for columns in chain(combinations(labels, 1), combinations(labels[:12], 2)):
        words: dict[object, str] = {}
        places = ((study.keys[r], *(study.cell(r, c) for c in (position, *columns))) for r in study.words)
        if all(words.setdefault(place, word) == word for place, word in zip(places, study.words.values(), strict=True)):
            options = " ".join(study.option("--group", column) for column in columns)
            return f"mend the word or, if these are different texts, add {options}"
    return "mend the word, or add a --group that tells the texts apart"
