import json

import pytest

import wholeword
from wholeword.cli.main import run
from wholeword.pipelines.nbest import read_nbest

LISTS = {
    "a": [("SEE EWE TOMORROW", -1.0), ("SEE YOU TOMORROW", -1.5), ("", -40.0)],
    "b-2": [("THE CAT WALKED", -3.0), ("THE CAD WALKED", -9.0)],
}
TRUTH = {"a": "SEE YOU TOMORROW", "b-2": "THE CAT WALKED"}


@pytest.fixture
def write(tmp_path):
    def write(name, rows):
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        (tmp_path / name).write_text("".join(line + "\n" for line in lines), "utf-8")
        return tmp_path / name

    return write


def by_utterance(lists):
    return [{"id": id, "hypotheses": [{"text": t, "score": s} for t, s in rows]} for id, rows in lists.items()]


def test_every_form_gives_the_same_choices(output, model_path, write):
    flat = [(id, rank, *row) for id, rows in LISTS.items() for rank, row in enumerate(rows, 1)]
    nested = output("rescore", model_path, write("nested", by_utterance(LISTS)))
    assert {row["id"]: row["text"] for row in map(json.loads, nested.splitlines())} == TRUTH
    rows = [{"id": id, "text": text, "score": score} for id, _, text, score in flat]
    assert output("rescore", model_path, write("flat", rows)) == nested
    text = write("text", [f"{id}-{rank} {text}" for id, rank, text, _ in flat])
    costs = write("costs", [f"{id}-{rank}\t{-score / 2}" for id, rank, _, score in reversed(flat)])
    kaldi = output("rescore", model_path, text, "--costs", costs, "--costs", costs)
    assert kaldi == "".join(f"{id} {text}\n" for id, text in TRUTH.items())
    assert output("rescore", model_path, text, "--weight", 0).startswith("a SEE EWE")


def test_references_tune_weights_that_can_be_given_again(model_path, write, capsys):
    lists = write("lists", by_utterance({id: [(t, 500 * s) for t, s in rows] for id, rows in LISTS.items()}))
    assert (
        run(["rescore", str(model_path), str(lists), "--references", str(write("truth", map(" ".join, TRUTH.items())))])
        == 0
    )
    tuned, report = capsys.readouterr()
    assert "16.67% before, 0.00% after" in report
    assert run(["rescore", str(model_path), str(lists), *report.splitlines()[1].split()[:4]]) == 0
    assert capsys.readouterr() == (tuned, "")


def test_tuning_can_switch_the_model_off(model_path, write, capsys):
    row = {"hypotheses": ["see ewe", "see you"], "reference": "see ewe"}
    assert run(["rescore", str(model_path), str(write("lists", [row])), "--characters"]) == 0
    assert "character error rate: 0.00% before, 0.00% after" in capsys.readouterr().err


def test_the_chosen_text_is_carried_within_a_document(output, model_path, write):
    def chosen(document, *flags):
        later = [{"text": f"The cat walked near the {name}ville.", "score": 0} for name in ("tanu", "zuqa")]
        rows = [{"hypotheses": [later[1]["text"]], "document": 1}, {"hypotheses": later, "document": document}]
        return json.loads(output("rescore", model_path, write("lists", rows), *flags).splitlines()[1])["index"]

    assert (chosen(1), chosen(1, "--carry"), chosen(2, "--carry")) == (0, 1, 0)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (['{"id": 1, "text": "a"}', '{"id": 2, "text"'], "line 2"),
        (['{"hypotheses": [{"text": "a", "score": NaN}]}'], "line 1"),
        (['{"hypotheses": [{"text": "a", "am_score": 1}]}'], "am_score"),
        (['{"hypotheses": [{"text": "a", "score": 1}, "b"]}'], "only some"),
        (['{"hypotheses": []}'], "0 hypotheses"),
        (['{"id": 1, "hypotheses": ["a"]}'] * 2, "twice"),
        (['{"hypotheses": ["a"], "reference": "a"}', '{"hypotheses": ["a"]}'], "no reference"),
        (["a-1 see", "a-1 you"], "twice"),
    ],
)
def test_a_faulty_list_is_named(write, rows, cause):
    with pytest.raises(wholeword.WholewordError, match=cause):
        read_nbest(write("lists", rows))
