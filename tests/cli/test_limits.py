"""Past a limit the refusal comes at once, and below it memory stays flat. Each case runs under caps."""

import os
import resource
import subprocess
import sys

import pytest

from benchmarks.job import run_measured
from tests.io.test_model_file import altered
from tests.processes import command, shell, started

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (600_000_000,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def refusal(*arguments, **options):
    result = shell(*arguments, preexec_fn=cap, env=ONE_THREAD, **options)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (["predict", "See", "-k", 10**9], "200"),
        (["predict", "See", "--beam", 10**9], "256"),
        (["generate", "--words", 10**12], "100,000"),
    ],
)
def test_a_huge_option_is_refused(model_path, arguments, limit):
    assert limit in refusal(arguments[0], model_path, *arguments[1:])


def test_a_huge_context_is_refused(model_path):
    assert "1,000,000" in refusal("pipe", model_path, input="predict\t" + "word " * 400_000)


@pytest.mark.parametrize("verb", ["score", "rescore", "train", "pipe"])
def test_an_endless_word_is_refused(model_path, tmp_path, verb):
    endless = [sys.executable, "-c", "while True: print('a' * 9999, end='')"]
    arguments = {"train": ["-o", tmp_path / "m.ww"], "rescore": [model_path, "-"]}.get(verb, [model_path])
    with started(endless, stderr=subprocess.DEVNULL) as source:
        assert "0,000" in refusal(verb, *arguments, stdin=source.stdout)


@pytest.mark.parametrize("name", ["reader_width", "word_width", "window", "memory", "beam"])
def test_a_size_that_a_file_claims_takes_no_memory(model_path, tmp_path, name):
    path = altered(model_path, tmp_path / "m.ww", lambda _, metadata: metadata["settings"].update({name: 10**8}))
    assert "damaged" in refusal("predict", path, "See")


def test_one_line_of_50_megabytes_is_scored_as_it_is_read(model_path, tmp_path):
    (tmp_path / "line.txt").write_text("See you tomorrow. " * 2_800_000, "utf-8")
    with started(command("score", model_path, tmp_path / "line.txt"), preexec_fn=cap, env=ONE_THREAD) as process:
        assert [process.stdout.readline().split("\t")[0] for _ in range(3)] == ["word", "See", "you"]


def test_one_line_of_50_megabytes_is_read_for_training():
    program = """
from wholeword.training.corpus import load_corpus
corpus = load_corpus([["Antidisestablishmentarianism " * 1_725_000]])
print(len(corpus.ids) + len(corpus.held_out))
"""
    with started([sys.executable, "-c", program], preexec_fn=cap, env=ONE_THREAD) as process:
        assert process.communicate() == ("1725002\n", "")


@pytest.mark.parametrize("arguments", [["score"], ["evaluate", "--max-words", 5]])
def test_four_times_the_text_takes_no_more_memory(model_path, text, tmp_path, arguments):
    def megabytes(copies):
        (tmp_path / "text.txt").write_text(text * copies, "utf-8")
        return run_measured(command(*arguments, model_path, tmp_path / "text.txt"), cores=1)[1]["peak_mb"]

    assert megabytes(32) < megabytes(8) + 6
