"""Two real processes under torchrun, on this machine's CPU."""

import json
import os
import subprocess
import sys

import pytest

import wholeword

# Each process has a clock of its own speed, so left alone they would stop, and validate, at different steps.
PROGRAM = """
import itertools, json, os, sys
import torch, wholeword
from wholeword.settings import Settings
from wholeword.training.corpus import load_corpus
from wholeword.training.recipe import sized_for
from wholeword.training.distributed import processes_on
from wholeword.training.trainer import Trainer

rank, text = int(os.environ["RANK"]), open("text.txt", encoding="utf-8").read()
with processes_on(torch.device("cpu"), True) as (processes, device):
    wholeword.train(texts=text, epochs=4, device="cpu", distributed=True).save(f"{rank}.ww")
    try:
        wholeword.train(texts=text + "more" * rank, epochs=1, device="cpu", distributed=True)
    except wholeword.WholewordError as error:
        refusal = str(error)
    corpus, ticks = load_corpus([[text]]), itertools.count(step=1 + 2 * rank)
    sized = sized_for(len(corpus.ids), Settings(), processes=2)
    trainer = Trainer(corpus, *sized, 0, device, clock=lambda: next(ticks), processes=processes)
    wholeword.Model(trainer.run(deadline=90), {}).save(f"timed-{rank}.ww")
    first = next(trainer.workers[0].batches).ids.tolist()
json.dump({"steps": trainer.steps, "refusal": refusal, "batch": first}, open(f"{rank}.json", "w"))
"""


def torchrun(folder, *arguments):
    command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "OMP_NUM_THREADS": "1"}
    options = {"cwd": folder, "env": os.environ | loopback, "capture_output": True, "encoding": "utf-8", "timeout": 300}
    result = subprocess.run([*command, "--nproc-per-node=2", *arguments], check=False, **options)
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture(scope="module")
def folder(text, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    (folder / "text.txt").write_text(text, "utf-8")
    (folder / "program.py").write_text(PROGRAM, "utf-8")
    torchrun(folder, "program.py")
    return folder


@pytest.fixture(scope="module")
def reports(folder):
    return [json.loads((folder / f"{rank}.json").read_text("utf-8")) for rank in range(2)]


def test_the_processes_read_different_text_and_keep_equal_weights(folder, reports):
    assert reports[0]["batch"] != reports[1]["batch"]
    assert (folder / "0.ww").read_bytes() == (folder / "1.ww").read_bytes()


def test_they_stop_together_by_the_faster_clock(folder, reports):
    assert 5 < reports[0]["steps"] == reports[1]["steps"] <= 30
    assert (folder / "timed-0.ww").read_bytes() == (folder / "timed-1.ww").read_bytes()


def test_they_reach_the_quality_of_one_process(folder, model, unseen_text):
    together, alone = (sum(row.bits for row in m.score(unseen_text)) for m in (wholeword.load(folder / "0.ww"), model))
    assert together < 1.05 * alone


def test_different_texts_are_refused_by_all(reports):
    assert all("different text" in report["refusal"] for report in reports)


def test_the_command_reports_and_writes_once(text, tmp_path):
    (tmp_path / "text.txt").write_text(text[:4000], "utf-8")
    result = torchrun(
        tmp_path, "-m", "wholeword", "train", "text.txt", "-o", "m.ww", "--epochs", "1", "--device", "cpu"
    )
    assert result.stderr.count("wrote m.ww") == result.stderr.count("training the CRF") == 1
    assert "reducer" not in result.stderr
    assert wholeword.load(tmp_path / "m.ww").predict("See y")[0].word == "you"


def test_distributed_training_without_torchrun_is_refused(text):
    with pytest.raises(wholeword.WholewordError, match="torchrun"):
        wholeword.train(texts=text, epochs=1, distributed=True)
