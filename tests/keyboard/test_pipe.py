import math
import subprocess

import pytest

from tests.processes import command, shell, started
from wholeword.keyboard.challenge import Challenger


def pairs(reply):
    fields = reply.rstrip("\n").split("\t")
    return dict(zip(fields[::2], map(float, fields[1::2]), strict=True))


def test_each_command_is_answered_before_the_next_comes(model, model_path):
    with started(command("pipe", model_path), stdin=subprocess.PIPE) as process:

        def ask(*lines):
            print(*lines, sep="\n", file=process.stdin, flush=True)
            return pairs(process.stdout.readline())

        completions = ask("predict\tSee you tom")
        assert len(ask("predict\tSee ")) >= 20
        assert next(iter(completions)) == "orrow"
        assert list(completions.values()) == sorted(completions.values(), reverse=True)
        assert set(ask("predict\tSee you, \tŽofie\t!!\t😀")) == {"Žofie", "!!", "😀"}
        assert "ixley" in ask("train\tSee you tomorrow, Quixley!", "predict\tSee you tomorrow, Qu")
        assert "ixley" not in ask("clear", "predict\tSee you tomorrow, Qu")
        assert process.communicate() == ("", "")
        assert process.returncode == 0


def test_a_candidates_score_is_its_natural_log_probability(model):
    session = model.session(learning=False)
    after_space = pairs(Challenger(session, False).reply("predict\tThe \tcat"))["cat"]
    assert math.exp(after_space) == pytest.approx(
        next(s.probability for s in model.predict("The ", 9) if s.word == "cat"), rel=0.02
    )
    by_character = pairs(Challenger(session, True).reply("predict\tThe c\ta"))["a"]
    assert math.exp(by_character) == pytest.approx(session.next_characters("The c")["a"], rel=1e-4)


def test_an_unknown_command_gets_one_line(model_path):
    result = shell("pipe", model_path, input="guess\tSee\n")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
