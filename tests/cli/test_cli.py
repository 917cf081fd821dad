import csv
import errno
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict

import pandas
import pytest

import wholeword
from tests.processes import shell
from wholeword.cli.main import run


def test_train_from_standard_input_then_score_it(text, tmp_path):
    trained = shell("train", "-o", tmp_path / "m.ww", "--epochs", 1, input=text[:4000])
    assert (trained.returncode, trained.stdout) == (0, "")
    assert all(part in trained.stderr for part in ("left", "training the CRF", "bits/char"))
    assert "\x1b" not in trained.stderr
    scored = shell("score", tmp_path / "m.ww", input="Žofie", env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert scored.stdout.splitlines()[1].startswith("Žofie\t")


def test_using_a_model_imports_no_torch(model_path):
    uses = [
        ["predict", model_path, "See y"],
        ["score", model_path],
        ["evaluate", model_path, "-"],
        ["generate", model_path],
    ]
    for arguments in (["--help"], ["train", "--help"], *uses):
        result = shell(*arguments, input="See you.", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
        assert result.returncode == 0
        assert "click" in imported
        assert "torch" not in imported


def test_predict(output, model, model_path):
    expected = [asdict(suggestion) for suggestion in model.predict("See you t", k=5)]
    assert json.loads(output("predict", model_path, "See you t", "-k", 5, "--json")) == expected
    assert output("predict", model_path, "See you t").startswith("tomorrow\t")


def test_score(output, model, model_path, tmp_path):
    text = 'She said "hi"\tto C:\\new\nAnna\n'
    (tmp_path / "a.txt").write_text(text, "utf-8")
    for flags in ([], ["--by-line"]):
        rows = list(
            csv.DictReader(io.StringIO(output("score", model_path, tmp_path / "a.txt", *flags)), delimiter="\t")
        )
        assert " ".join(row["word"] for row in rows) == r'She said " hi " to C : \ new \n Anna \n'
        expected = [row.bits for row in model.score(text, by_line=bool(flags))]
        assert [float(row["bits"]) for row in rows] == pytest.approx(expected, abs=1e-4)


def test_no_row_of_score_is_a_formula_or_breaks_a_reader(output, model_path, tmp_path):
    (tmp_path / "a.txt").write_text("=1+1 \" -2 @A1 it's # NA \x1a\u2028 end", "utf-8")
    (tmp_path / "a.tsv").write_text(output("score", model_path, tmp_path / "a.txt", "--encoding", "utf-8"), "utf-8")
    words = ["'=", "1", "'+", "1", '"', "'-", "2", "'@", "A1", "it's", "#", "NA", r"\x1a", "end"]
    assert list(pandas.read_csv(tmp_path / "a.tsv", sep="\t", keep_default_na=False)["word"]) == words
    if shutil.which("Rscript"):
        program = 'writeLines(read.delim("a.tsv", na.strings = character())$word)'
        assert subprocess.check_output(["Rscript", "-e", program], cwd=tmp_path, text=True).splitlines() == words


def test_totals_and_json_lines(output, model, model_path, tmp_path):
    text = "See you, Žofie\n\n  The cat"
    (tmp_path / "a.txt").write_text(text, "utf-8")
    totals = output("score", model_path, tmp_path / "a.txt", "--by-line", "--total").split()
    expected = [sum(row.bits for row in model.score(line + "\n", cache=False)) for line in text.split("\n")]
    assert list(map(float, totals)) == pytest.approx(expected, abs=1e-3)
    rows = list(map(json.loads, output("score", model_path, tmp_path / "a.txt", "--json").splitlines()))
    assert [text[row["start"] : row["end"]] for row in rows] == ["See", "you", ",", "Žofie", "\n", "\n", "The", "cat"]
    total = float(output("score", model_path, tmp_path / "a.txt", "--total"))
    assert total == pytest.approx(sum(row["bits"] for row in rows), abs=1e-3)


def test_evaluate_generate_and_info(output, model, model_path, unseen_text, tmp_path):
    (tmp_path / "a.txt").write_text(unseen_text, "utf-8")
    arguments = "evaluate", model_path, tmp_path / "a.txt", "--max-words", 20
    assert json.loads(output(*arguments, "--json")) == model.evaluate(unseen_text, max_words=20)
    assert "keystroke_savings" in output(*arguments)
    assert output("generate", model_path, "See", "--words", 5, "--seed", 3) == model.generate("See", 5, 3) + "\n"
    assert json.loads(output("info", model_path, "--json"))["method"] == "full"
    assert "parameters" in output("info", model_path)


def test_train_expands_a_pattern_that_the_shell_left(output, tmp_path):
    for name in ("a.txt", "b.txt", "c.md"):
        (tmp_path / name).write_text(f"See {name[0]}", "utf-8")
    output("train", tmp_path / "*.txt", "-o", tmp_path / "m.ww", "--epochs", 1)
    assert [row.seen for row in wholeword.load(tmp_path / "m.ww").score_words(["a", "b", "c"])] == [True, True, False]


def test_a_closed_pipe_as_windows_reports_it_is_no_failure(monkeypatch, tmp_path):
    def closed(_):
        monkeypatch.setattr(sys, "platform", "win32")
        raise OSError(errno.EINVAL, "Invalid argument")

    with (tmp_path / "out").open("w") as out:
        monkeypatch.setattr(sys, "stdout", out)
        monkeypatch.setattr(wholeword, "load", closed)
        assert run(["info", "m.ww"]) == 0


def test_demo(output):
    shown = output("demo", "--minutes", 0.1)
    assert all(part in shown for part in ("The return _", "not in the training text", "giraffe"))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train missing.txt -o m.ww", "missing.txt"),
        ("train empty.txt -o m.ww", "empty.txt is empty"),
        ("train blank.txt -o m.ww", "no words"),
        ("train a.txt -o m.ww --valid missing.txt", "missing.txt"),
        ("train a.txt", "--output"),
        ("train a.txt -o a.txt", "not a wholeword model"),
        ("train a.txt -o nowhere/m.ww", "cannot write"),
        ("train a.txt -o m.ww --minutes 0", "minutes"),
        ("train a.txt -o m.ww --minutes nan", "minutes"),
        ("train a.txt -o m.ww --minutes 1 --epochs 1", "only one"),
        ("train a.txt -o m.ww --method best", "best"),
        ("train a.txt -o m.ww --without brain", "brain"),
        ("train a.txt -o m.ww --normaliser beam", "method crf"),
        ("train a.txt -o m.ww --device abacus", "abacus"),
        ("train a.txt -o m.ww --seed -1", "seed"),
        ("train a.txt -o m.ww --encoding klingon", "klingon"),
        ("train MODEL -o m.ww", "not plain text"),
        ("predict missing.ww hi", "missing.ww"),
        ("predict a.txt hi", "not a wholeword model"),
        ("predict empty.txt hi", "not a wholeword model"),
        ("predict . hi", "cannot read"),
        ("predict MODEL hi -k 0", "k is 0"),
        ("predict MODEL hi --fast", "--fast"),
        ("score MODEL missing.txt", "missing.txt"),
        ("score MODEL empty.txt", "empty"),
        ("evaluate MODEL blank.txt", "no words"),
        ("evaluate MODEL a.txt --max-words 0", "max_words"),
        ("generate MODEL --words 0", "words is 0"),
        ("spell a.txt", "line 1"),
        ("shrink MODEL -o MODEL", "the model itself"),
        ("shrink MODEL -o a.txt", "not a wholeword model"),
        ("score MODEL --table a.txt", "no column 'word'"),
        ("score MODEL a.txt --table a.txt", "leave out FILE"),
        ("score MODEL a.txt --group item", "--table"),
        ("rescore MODEL a.txt", "has no rank"),
        ("rescore MODEL blank.txt", "no hypotheses"),
        ("rescore MODEL a.txt --weight nan", "weight"),
        ("predict MODEL hi --block missing.txt", "missing.txt"),
        ("serve MODEL --allow-origin localhost", "not an origin"),
        ("train a.txt -o m.ww --from a.txt", "not a wholeword model"),
        ("train a.txt -o m.ww --from MODEL --method crf", "keeps the method"),
        ("fly", "fly"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(command, cause, model_path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, content in {"a.txt": "Some words.\n", "empty.txt": "", "blank.txt": " \n\n"}.items():
        (tmp_path / name).write_text(content, "utf-8")
    assert run([str(model_path) if word == "MODEL" else word for word in command.split()]) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error
    assert not (tmp_path / "m.ww").exists()
