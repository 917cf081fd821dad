"""Type in any script, with any release: python typist.py TRAIN TEST [PRESAGE]

Of wholeword it uses only what every release has, so it runs with whichever is first on the path.
"""

import importlib.util
import json
import sys
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path

import regex

import wholeword

EPOCHS = 3
KEYS = 12_000

_HANGUL = Path(__file__).parents[2] / "src" / "wholeword" / "text" / "hangul.py"
_SPACED_LETTER = r"[[\p{L}\p{N}]--[\p{Han}\p{Thai}]]"
_INSIDE_WORD = regex.compile(rf"(?V1)\p{{M}}|(?<=(?:{_SPACED_LETTER}|\u200c)\p{{M}}*)[\u200c]?{_SPACED_LETTER}")

Offer = Callable[[str], tuple[str, list[str]]]  # from the text so far to the end that is replaced, and three words

_spec = importlib.util.spec_from_file_location("hangul", _HANGUL)
hangul = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(hangul)


@cache
def _letters() -> dict[tuple[str, ...], str]:
    codes = [*range(ord("ㄱ"), ord("ㅣ") + 1), *range(ord("가"), ord("힣") + 1)]
    return {hangul.keys_of(chr(code)): chr(code) for code in codes}


def states(line: str, at: int) -> list[str]:
    """What the screen shows before each key of a character. A Korean consonant first joins the syllable before."""
    keys, before, letters = hangul.keys_of(line[at]), line[:at], _letters()
    shown = [before, *(before + letters[keys[:count]] for count in range(1, len(keys)))]
    if (
        len(keys) > 1
        and "가" <= before[-1:] <= "힣"
        and (joined := letters.get((*hangul.keys_of(before[-1]), keys[0])))
    ):
        shown[1] = before[:-1] + joined
    return shown


def same(one: str, other: str) -> bool:
    return unicodedata.normalize("NFC", one.replace("İ", "i").casefold().replace("’", "'")) == other.replace(
        "İ", "i"
    ).casefold().replace("’", "'")


def keys_for(line: str, offer: Offer) -> int:
    """The longest right suggestion is taken, for a key. It must end where a word does, and brings a space with it."""
    keys = at = 0
    while at < len(line):
        for shown in states(line, at):
            keys += 1
            replaced, words = offer(shown) if regex.match(r"[\p{L}\p{N}\p{M}\u200c'’]", line[at]) else ("", [])
            start = len(shown) - len(replaced)
            ends = [end for word in words if (end := start + len(word)) > at and same(word, line[start:end])]
            if ends := [end for end in ends if not _INSIDE_WORD.match(line, end)]:
                at = max(ends) + line.startswith(" ", max(ends)) - 1
                break
        at += 1
    return keys


def saved(text: str, offer: Offer) -> float:
    """On lines from all over the text, each in an empty box."""
    lines = [line for line in text.splitlines() if line.strip()]
    lines = lines[:: max(1, len(hangul.keys_of(text)) // KEYS)]
    return 1 - sum(keys_for(line, offer) for line in lines) / sum(len(hangul.keys_of(line)) for line in lines)


def main(train: str, test: str, presage_folder: str = "") -> dict[str, float]:
    text = Path(test).read_text("utf-8")
    if presage_folder:
        from benchmarks.models import presage

        predict, last_word = presage.predictor(Path(presage_folder)), regex.compile(r"(?r)(?:\w|[^\x00-\x7f])*\Z").match
        return {"keystroke_savings": saved(text, lambda typed: (last_word(typed)[0], predict(typed)))}
    model = wholeword.train(train, epochs=EPOCHS, device="cpu")
    session = model.session(learning=False)
    found = saved(text, lambda typed: (session.word_so_far(typed), [own.word for own in session.predict(typed)]))
    return {"keystroke_savings": found, "bits_per_char": sum(row.bits for row in model.score(text)) / len(text)}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
