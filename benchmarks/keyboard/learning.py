"""Messages in an empty box, with learning: python -m benchmarks.keyboard.learning MODEL PRESAGE CORPUS SPLIT"""

import json
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import wholeword
from benchmarks.keyboard.simulator import Predict
from benchmarks.models import presage
from experiments.store import Row
from wholeword.evaluation.measures import SUGGESTIONS, first_words, keys_saved
from wholeword.text.case import fold

_REPEATED = 200  # messages
# Which of Presage's predictors are on beside the general one, and whether it learns as it predicts.
_PRESAGES = [
    (["UserSmoothedNgram"], False),
    (["UserSmoothedNgram"], True),
    (["UserSmoothedNgram", "DefaultRecency"], False),
]

Typist = tuple[Callable[[str], float], Callable[[str], None]]  # the keys saved in a message; and learn it


def by_words(predict: Predict) -> Callable[[str], float]:
    return lambda message: wholeword.measure(predict, message)["keystroke_savings"] * len(message)


def limit(message: str) -> float:
    """Every word is offered before its first letter."""
    outcomes = first_words(message, None)
    for outcome in outcomes:
        outcome.offered = 0
    return sum(keys_saved(message, outcome) for outcome in outcomes)


def with_phrases(session: wholeword.Session, message: str) -> float:
    """As the measure for words, but the best phrase that has not been passed over takes one of the places."""
    outcomes, saved, done, passed = first_words(message, None), 0, 0, set()
    ends = {outcome.start + len(outcome.word) for outcome in outcomes}
    for outcome in (own for own in outcomes if own.start >= done):
        passed_words = set()
        for shown in range(len(outcome.word)):
            text, before = message[: outcome.start + shown], fold(message[: outcome.start])
            phrases = [own for phrase in session.phrases(text) if before + (own := fold(phrase.text)) not in passed][:1]
            words = [fold(own.word) for own in session.predict(text, SUGGESTIONS + len(passed_words))]
            words = [word for word in words if word not in passed_words][: SUGGESTIONS - len(phrases)]
            end = outcome.start + len("".join(phrases))
            fits = (
                phrases
                and fold(message).startswith(phrases[0], outcome.start)
                and (end in ends or not phrases[0][-1].isalnum())
            )
            passed |= {before + phrase for phrase in phrases}
            passed_words.update(words)
            if fits or fold(outcome.word) in words:
                done = end if fits else outcome.start + len(outcome.word)
                saved += done - len(text) - 1 + message.startswith(" ", done)
                break
    return saved


def days(make: Callable[[], Typist], earlier: list[str], messages: list[str]) -> Row:
    """On the two days each message is learned once it is typed. For the new ones, only the earlier are."""

    def saved(typist: Typist, own: list[str], learns: bool) -> float:
        total = 0.0
        for message in own:
            total += typist[0](message)
            if learns:
                typist[1](message)
        return total / sum(map(len, own))

    repeating, fresh = make(), make()
    found = {day: saved(repeating, messages[:_REPEATED], True) for day in ("first", "second")}
    shuffling = make()
    for message in messages[:_REPEATED]:
        shuffling[1](message)
    found["shuffled"] = saved(shuffling, random.Random(0).sample(messages[:_REPEATED], _REPEATED), True)
    found["unknown"] = saved(make(), messages, False)
    for message in earlier:
        fresh[1](message)
    return found | {"new": saved(fresh, messages, False)}


def ours(model: wholeword.Model, scratch: Path, has_phrases: bool) -> Typist:
    """The session that is typed in learns nothing by itself, so a message is known only after `learn`."""
    profile = Path(tempfile.mkdtemp(dir=scratch)) / "profile"
    session, learner = model.session(profile, learning=False), model.session(profile)
    return (lambda message: with_phrases(session, message)) if has_phrases else by_words(session.predict), learner.learn


def theirs(folder: Path, scratch: Path, predictors: list[str], online: bool) -> Typist:
    predict, learn = presage.learner(
        folder, Path(tempfile.mkdtemp(dir=scratch)), predictors, presage.SUGGESTIONS, online
    )
    return by_words(presage.whole_words(predict)), learn


def measure(model: wholeword.Model, presage_folder: Path, corpus: Path, split: str) -> Row:
    earlier, messages = (
        [*filter(None, (corpus / f"{own}.txt").read_text("utf-8").splitlines())] for own in ("train", split)
    )
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as name:
        scratch = Path(name)
        trials = [days(lambda own=own: theirs(presage_folder, scratch, *own), earlier, messages) for own in _PRESAGES]
        return {
            "presage": {column: max(trial[column] for trial in trials) for column in trials[0]},
            "presage_trials": trials,
            "words": days(lambda: ours(model, scratch, False), earlier, messages),
            "phrases": days(lambda: ours(model, scratch, True), earlier, messages),
            "limit": days(lambda: (limit, lambda _: None), earlier, messages),
        }


if __name__ == "__main__":
    print(json.dumps(measure(wholeword.load(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])))
