"""Real processes, real signals, and a disk that fills."""

import math
import os
import resource
import shutil
import signal
import sys
import time

import pytest
import torch

import wholeword
from tests.processes import command, shell, started
from wholeword.cli.main import run
from wholeword.training.streams import ReadBatch
from wholeword.training.torch_ops import pick_device


def patched(statement, *arguments):
    program = f"{statement}\nfrom wholeword.cli.main import main\nmain()"
    return [sys.executable, "-c", program, *map(str, arguments)]


@pytest.fixture(scope="module")
def corpus(text, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "text.txt"
    path.write_text(text[:8000], "utf-8")
    return path


def training(corpus, output, *more):
    return list(map(str, ["train", corpus, "-o", output, "--epochs", 5, "--seed", 3, *more]))


@pytest.fixture(scope="module")
def unbroken(corpus):
    assert shell(*training(corpus, corpus.with_name("unbroken.ww"))).returncode == 0
    return corpus.with_name("unbroken.ww").read_bytes()


def interrupt(arguments, output, number, checkpoints=1):
    """Checkpoints come after every step here, and the signal after some of them."""
    often = "from wholeword.training import checkpoints; checkpoints.SECONDS_BETWEEN = 0"
    checkpoint = output.with_name(output.name + ".checkpoint")
    seen = {checkpoint.stat().st_mtime_ns} if checkpoint.exists() else {None}
    with started(patched(often, *arguments)) as process:
        while len(seen) <= checkpoints:
            assert process.poll() is None, process.stderr.read()
            seen.add(checkpoint.stat().st_mtime_ns if checkpoint.exists() else None)
            time.sleep(0.002)
        process.send_signal(number)
        return process.communicate()[1], process.returncode


def test_ctrl_c_leaves_a_usable_model_and_resuming_ends_as_an_unbroken_run(corpus, unbroken, tmp_path):
    output = tmp_path / "m.ww"
    messages, status = interrupt(training(corpus, output), output, signal.SIGINT, 5)
    assert status == 130
    assert "--resume" in messages
    assert "Traceback" not in messages
    assert wholeword.load(output).predict("See y")[0].word == "you"
    assert shell(*training(corpus, output, "--resume")).returncode == 0
    assert output.read_bytes() == unbroken
    assert list(tmp_path.iterdir()) == [output]


def test_sigterm_spares_the_old_model_and_resume_names_what_changed(corpus, model_path, tmp_path, capsys):
    output = shutil.copy(model_path, tmp_path / "m.ww")
    messages, status = interrupt(training(corpus, output), output, signal.SIGTERM)
    assert status == 143
    assert output.read_bytes() == model_path.read_bytes()
    assert "m.unfinished.ww" in messages
    assert wholeword.load(tmp_path / "m.unfinished.ww").info()["unfinished"] == "stopped"

    (tmp_path / "other.txt").write_text(corpus.read_text("utf-8").replace("cat", "cot"), "utf-8")
    for text, options, cause in [
        (tmp_path / "other.txt", [], "the training text has changed"),
        (corpus, ["--seed", 4], "seed was 3 and is now 4"),
        (corpus, ["--without", "counts"], "without was not given"),
    ]:
        assert run(training(text, output, "--resume", *options)) == 2
        assert cause in capsys.readouterr().err


def test_kills_lose_nothing_that_resume_cannot_make_again(corpus, unbroken, tmp_path):
    output = tmp_path / "m.ww"
    for checkpoints in (3, 20):
        assert interrupt(training(corpus, output, "--resume"), output, signal.SIGKILL, checkpoints)[1] == -9
    assert not output.exists()
    resumed = shell(*training(corpus, output, "--resume"))
    assert "starting at the beginning" not in resumed.stderr
    assert output.read_bytes() == unbroken
    assert list(tmp_path.iterdir()) == [output]


def test_a_run_resumes_within_the_crf_stage_too(corpus, tmp_path):
    stages, options = [], {"epochs": 5, "seed": 3, "checkpoint": tmp_path / "state"}

    def note(progress):
        stages.append(progress.stage)

    assert wholeword.train(corpus, progress=note, stop=lambda: "crf" in stages, **options).info()["unfinished"]
    stages.clear()
    resumed = wholeword.train(corpus, progress=note, resume=True, **options)
    assert set(stages) == {"crf"}
    assert resumed.predict("The c", 9) == wholeword.train(corpus, epochs=5, seed=3).predict("The c", 9)


def test_a_full_disk_or_a_kill_while_writing_spares_the_old_model(model_path, tmp_path):
    output = shutil.copy(model_path, tmp_path / "m.ww")
    arguments = "shrink", model_path, "-o", output
    result = shell(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert list(tmp_path.iterdir()) == [output]
    with started(patched("import os; os.fsync = lambda _: os.kill(os.getpid(), 9)", *arguments)) as process:
        assert process.wait() == -9
    assert output.read_bytes() == model_path.read_bytes()
    assert list(tmp_path.iterdir()) == [output]


def test_where_drafts_need_a_name_the_next_save_clears_a_dead_one_and_spares_a_live_one(model, model_path, tmp_path):
    waiting = "import os; del os.O_TMPFILE; os.fsync = lambda _: (print(flush=True), input())"
    dead, live = (patched(waiting, "shrink", model_path, "-o", tmp_path / name) for name in ("dead.ww", "live.ww"))
    with started(live, stdin=-1) as saving:
        saving.stdout.readline()
        with started(dead, stdin=-1) as killed:
            killed.stdout.readline()
            assert len(list(tmp_path.iterdir())) == 2
        model.save(tmp_path / "m.ww")
        saving.communicate("\n")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["live.ww", "m.ww"]


@pytest.mark.parametrize("is_adapted", [True, False])
def test_the_checkpoint_and_unfinished_copy_of_a_private_model_are_private(corpus, model_path, tmp_path, is_adapted):
    (private := shutil.copy(model_path, tmp_path / "m.ww")).chmod(0o600)
    output = tmp_path / "new.ww" if is_adapted else private
    interrupt(training(corpus, output, *["--from", private] * is_adapted), output, signal.SIGTERM)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600] * 3


def test_training_goes_on_when_nobody_reads_its_messages(corpus, unbroken, tmp_path):
    with started(command(*training(corpus, tmp_path / "m.ww"))) as process:
        process.stderr.close()
        assert process.wait() == 0
    assert (tmp_path / "m.ww").read_bytes() == unbroken


@pytest.mark.parametrize("closed", [0, 1, 2])
def test_a_stream_may_be_closed_from_the_start(model_path, tmp_path, closed):
    result = shell("shrink", model_path, "-o", tmp_path / "m.ww", preexec_fn=lambda: os.close(closed))
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.skipif(torch.cuda.is_available(), reason="this GPU works")
def test_a_gpu_that_cannot_compute_is_passed_over(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert pick_device(None).type == "cpu"


@pytest.mark.parametrize("good_steps", [0, 25])
def test_a_loss_that_is_not_finite_replaces_nothing(corpus, model_path, tmp_path, monkeypatch, capsys, good_steps):
    steps, log_probs = [], ReadBatch.log_probs

    def failing(*arguments):
        steps.append(1)
        return log_probs(*arguments) * (math.nan if len(steps) > good_steps else 1)

    monkeypatch.setattr(ReadBatch, "log_probs", failing)
    output = shutil.copy(model_path, tmp_path / "m.ww")
    assert run(training(corpus, output)) == (1 if good_steps else 2)
    assert output.read_bytes() == model_path.read_bytes()
    if good_steps:
        kept = wholeword.load(tmp_path / "m.unfinished.ww")
        assert kept.info()["unfinished"] == "diverged"
        assert kept.evaluate(corpus.read_text("utf-8")[:300], max_words=1)["bits_per_char"] < 3
    else:
        assert "finite" in capsys.readouterr().err


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_reader_that_leaves_early_ends_score_quietly(model_path, text, tmp_path, flags):
    (tmp_path / "long.txt").write_text(text * 50, "utf-8")
    with started(command("score", model_path, tmp_path / "long.txt", *flags)) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)


def test_output_to_a_full_disk_gets_one_line(model_path, corpus):
    with open("/dev/full", "w") as full, started(command("score", model_path, corpus), stdout=full) as process:
        assert (process.stderr.read().count("\n"), process.wait()) == (1, 2)
