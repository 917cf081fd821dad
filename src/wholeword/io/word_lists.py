"""Lists of words: the user's own, as a file with a word in each row, and a language's, from wordfreq."""

import csv
import re
from collections import Counter
from importlib.metadata import version

from wholeword.errors import WholewordError, check_installed
from wholeword.io.files import PathLike, name_of, read_lines
from wholeword.text.tokenizer import normalise

MAX_LISTED = 2_000_000  # rows of a file

_HEADERS = {"word", "words", "term", "terms", "phrase", "blocked", "name", "token"}
_COUNT_HEADERS = re.compile(r"(?<![a-z])(counts?(?![a-z])|freq|occurrence)|^n$", re.IGNORECASE)
_REMARK = re.compile(r"\s#\s.*|^#\s.*")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(e-?\d+)?%?")
_COUNTED = re.compile(rf"(?P<word>.*\S)\s+(?P<count>{_NUMBER.pattern})")
_COUNT_FIRST = re.compile(r"(?P<count>\d+)\s+(?P<word>\S.*)")  # as uniq -c writes it
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,]\d{3})+")
_CREDIT = (
    "wordfreq {} ({}) by Robyn Speer, CC BY-SA 4.0; from Wikipedia, OpenSubtitles, Google Books Ngrams, "
    "the freely available SUBTLEX lists of Brysbaert and others, and more"
)
# wordfreq has only small letters, and folds them.
_RESPELLINGS = {
    "en": (r"^i(?=$|')", "I"),
    "el": (r"σ$", "ς"),
    "de": (r"(?<=ei|au|eu|ie)ss(?=$|e[nmrst]?$|t$|lich|er)", "ß"),
}


def language_list(code: str) -> tuple[str, dict[str, float], str]:
    """The code that wordfreq has for a language, each word's frequency, and the list's credit."""
    check_installed("wordfreq", "--language", "run pip install '.[language]' in wholeword's folder")
    import wordfreq

    files, language = wordfreq.available_languages(), re.split("[-_]", code.lower())[0]
    language = {"no": "nb", "tl": "fil", "hr": "sh", "sr": "sh", "bs": "sh"}.get(language, language)
    if language not in files:
        raise WholewordError(
            f"there is no word list for language {code!r}; choose one of {' '.join(sorted(files))}, "
            "or give your own with --words"
        )
    has_digit = re.compile(r"\d").search  # wordfreq writes every digit of a number as 0
    levels = enumerate(wordfreq.read_cBpack(files[language]))
    found = {word: 10 ** (-level / 100) for level, words in levels for word in words if not has_digit(word)}
    if language in _RESPELLINGS:
        pattern, spelling = re.compile(_RESPELLINGS[language][0]), _RESPELLINGS[language][1]
        found = {pattern.sub(spelling, word): frequency for word, frequency in found.items()}
    return language, found, _CREDIT.format(version("wordfreq"), language)


def read_counts(path: PathLike, encoding: str | None = None) -> Counter[str]:
    """A word with no count, or the rarest of some frequencies, counts once."""
    rows = read_rows(path, encoding, takes_all=True)
    for pattern in (_COUNTED, _COUNT_FIRST):
        matches = [pattern.fullmatch(entry) for entry, _ in rows]
        if all(matches[len(rows) > 2 :]):  # the first may be a header
            rows = [(match["word"], match["count"]) for match in matches if match]
    has_fractions = any(re.search("[.,]", count) and not _THOUSANDS.fullmatch(count) for _, count in rows)
    values = [(word, _value(count, has_fractions, path)) for entry, count in rows if (word := normalise(entry).strip())]
    if not (values := [(word, value) for word, value in values if value > 0]):
        raise WholewordError(f"{name_of(path)} has no words; give one on each line")
    least, counts = min(1.0, *(value for _, value in values)), Counter[str]()
    for word, value in values:
        counts[word] += round(value / least)
    return counts


def read_entries(path: PathLike, encoding: str | None = None) -> list[str]:
    """A number after every entry may be a count, as in a frequency list, so the entries come without it too."""
    entries = [entry for entry, _ in read_rows(path, encoding)]
    counted = [match["word"] for entry in entries if (match := _COUNTED.fullmatch(entry))]
    return entries + counted * (len(counted) == len(entries))


def read_rows(path: PathLike, encoding: str | None, takes_all: bool = False) -> list[tuple[str, str]]:
    """Each row's word and count. They are the columns so named, or else its first text and its last number.

    With `takes_all`, a row of several texts, such as a name and a surname, gives each with no count.
    """
    lines = []
    for line in read_lines(path, encoding, may_be_empty=True):
        lines.append(_REMARK.sub("", line))
        if len(lines) > MAX_LISTED:
            raise WholewordError(f"{name_of(path)} has over {MAX_LISTED:,} lines; give its commonest words")
    delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in lines))
    try:
        rows = {
            number: [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            for number, line in enumerate(lines, 1)
            if line.strip(delimiter + ' "')
        }
    except csv.Error as error:
        raise WholewordError(f"{name_of(path)} has a huge line; give one word on each") from error
    for number, row in rows.items():
        named = [place for place, cell in enumerate(row) if cell.lower() in _HEADERS]
        if any(row[1:]):
            if named:  # what comes before it is a title
                count = next((place for place, cell in enumerate(row) if _COUNT_HEADERS.search(cell)), len(row))
                later = (dict(enumerate(cells)) for line, cells in rows.items() if line > number)
                return [(cells.get(named[0], ""), cells.get(count, "")) for cells in later]
            break

    is_table = delimiter == "\t" or (len(rows) > 1 and len(set(map(len, rows.values()))) == 1)
    found = []
    for number, row in rows.items():
        cells = [cell for cell in row if cell and not _NUMBER.fullmatch(cell)] or row[:1]
        if len(cells) > 1 and takes_all:
            found += [(cell, "") for cell in cells if any(map(str.isalpha, cell))]
            continue
        if len(cells) > 1 and not is_table:
            raise WholewordError(
                f"{name_of(path)}, line {number} may be several words or a word and a note; give one on each line, "
                "or a header with a column called word"
            )
        found.append((cells[0], next(filter(_NUMBER.fullmatch, reversed(row)), "") if len(row) > 1 else ""))
    return found


def _value(count: str, has_fractions: bool, path: PathLike) -> float:
    digits = re.sub(r"[\s%]", "", count) or "1"
    try:
        value = float(
            re.sub("[.,]", "", digits)
            if _THOUSANDS.fullmatch(digits) and not has_fractions
            else digits.replace(",", ".")
        )
    except ValueError:
        value = -1
    if not (value == 0 or 1e-15 <= value <= 1e15):
        raise WholewordError(f"{name_of(path)} has {count[:20]!r} as a count; give a number that is 0 or more")
    return value
