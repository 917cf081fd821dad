"""A general model, one writer's own, and the first adapted: python -m benchmarks.keyboard.adaptation MODEL TEXT N"""

import json
import re
import sys
from pathlib import Path

import wholeword
from experiments.store import Row

_OWN_WORDS, _LATER_WORDS, _TYPED_WORDS = 10_000, 4000, 1500
_MINUTES = 2


def own_and_later(document: str) -> tuple[str, str]:
    starts = [match.start() for match in re.finditer(r"\S+", document)]
    middle = document.index("\n", starts[_OWN_WORDS]) + 1
    return document[:middle], document[middle : starts[_OWN_WORDS + _LATER_WORDS]]


def measure(general: wholeword.Model, document: str) -> Row:
    own, later = own_and_later(document)
    models = {
        "general": general,
        "own": wholeword.train(texts=own, minutes=_MINUTES),
        "adapted": wholeword.train(texts=own, minutes=_MINUTES, start_from=general),
    }
    found = {name: model.evaluate(later, max_words=_TYPED_WORDS) for name, model in models.items()}
    session = general.session()
    session.learn(own)
    session.learning = False
    found["learned"] = wholeword.measure(session.predict, later, _TYPED_WORDS)
    return {
        name: {key: row[key] for key in ("bits_per_char", "keystroke_savings") if key in row}
        for name, row in found.items()
    }


if __name__ == "__main__":
    documents = Path(sys.argv[2]).read_text("utf-8").split("\n\n")
    long_enough = [text for text in documents if len(text.split()) > _OWN_WORDS + _LATER_WORDS]
    print(json.dumps(measure(wholeword.load(sys.argv[1]), long_enough[int(sys.argv[3])])))
