import json

import pytest

import wholeword
from wholeword.cli.main import run
from wholeword.io.nbest import read_nbest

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


@pytest.fixture
def chosen(output, model_path, write):
    def chosen(lists, *options):
        rows = by_utterance(lists) if isinstance(lists, dict) else lists
        return list(map(json.loads, output("rescore", model_path, write("lists", rows), *options).splitlines()))

    return chosen


@pytest.mark.parametrize("scale", [1, 0.1, 0.01])
def test_the_default_weight_follows_the_scale_of_the_scores(chosen, scale):
    lists = {
        "sure": [("See you tomorrow, Hanna!", -1), ("See you tomorrow, Anna!", -25)],
        "close": [("See the tomorrow, Anna!", -1), ("See you tomorrow, Anna!", -1.2)],
        "usual": [("The cat walked", -1), ("The cad walked", -3)],
    }
    rows = chosen({id: [(text, scale * score) for text, score in rows] for id, rows in lists.items()})
    assert [row["index"] for row in rows] == [0, 1, 0]


@pytest.mark.parametrize(
    "less", ["", "...", "[noise]", "See you", "See you tomorrow", "See Anna", "you tomorrow Quixley"]
)
def test_saying_less_wins_only_under_a_given_bonus(chosen, less):
    lists = {"a": [("See you tomorrow Quixley", -1.0), (less, -1.01)]}
    assert chosen(lists)[0]["index"] == chosen(lists, "--weight", 1)[0]["index"] == 0
    assert chosen(lists, "--weight", 1, "--word-bonus", -100)[0]["index"] == 1


def test_a_rare_word_is_not_traded_for_a_common_one_by_default(chosen):
    lists = {"a": [("Near the Wombat.", -1.0), ("Near the garden.", -1.5)]}
    assert (chosen(lists)[0]["index"], chosen(lists, "--weight", 0.5)[0]["index"]) == (0, 1)


def test_guessed_letters_are_mended_by_default(chosen):
    lists = {"a": [("NEAR THE GARDN", -1.0), ("NEAR THE GARDIN", -1.4), ("NEAR THE GARDEN", -3.0)]}
    assert chosen(lists)[0]["index"] == 2


@pytest.mark.parametrize("marker", ["<unk>", "[noise]", "<sil>", "{breath}", "[ Silence ]"])
def test_a_marker_does_not_change_how_other_texts_are_read(chosen, marker):
    plain = {"a": [("SEE YOU TOMORROW", 0)]}
    assert chosen(plain | {"b": [(f"THE {marker} WALKED", 0)]})[0]["bits"] == pytest.approx(chosen(plain)[0]["bits"])


def test_a_noise_costs_nothing_and_an_unknown_word_does(chosen):
    texts = ["see you tomorrow", "see [NOISE] you !SIL tomorrow", "see you <UNK> tomorrow"]
    plain, noisy, unknown = chosen([{"hypotheses": [text]} for text in texts])
    assert noisy["text"] == texts[1]
    assert unknown["bits"] - 5 > noisy["bits"] == pytest.approx(plain["bits"])


@pytest.mark.parametrize(
    ("row", "field"),
    [
        ({"hypotheses": [{"text": "see you", "logp": -90}, {"text": "see ewe", "logp": -1}]}, "logp"),
        ({"hypotheses": [{"text": "see you", "Loss": "90"}, {"text": "see ewe", "Loss": "1"}]}, "-Loss"),
        ({"hypotheses": ["see you", "see ewe"], "scores": [-90, -1]}, "scores"),
    ],
)
def test_a_score_by_another_name_is_refused_until_it_is_named(chosen, write, row, field):
    with pytest.raises(wholeword.WholewordError, match=field):
        read_nbest(write("lists", [row]))
    assert chosen([row], f"--score={field}")[0]["index"] == 1


def test_a_number_beside_the_score_is_reported(model_path, write, capsys):
    lists = write("lists", [{"id": 1, "text": "see you", "score": -1, "lm": -2, "start": 0.5}])
    assert run(["rescore", str(model_path), str(lists)]) == 0
    assert "not 'lm';" in capsys.readouterr().err


def test_kaldi_word_ids_need_their_table(output, model_path, write):
    lists = write("lists", ["a-1 1 3", "a-2 1 2"])
    with pytest.raises(wholeword.WholewordError, match="--words"):
        read_nbest(lists)
    words = ["<eps> 0", "SEE 1", "YOU 2", "EWE 3"]
    assert output("rescore", model_path, lists, "--words", write("words", words)) == "a SEE YOU\n"
    assert run(["rescore", str(model_path), str(lists), "--words", str(write("words", words[:3]))]) == 2


def test_kaldi_acoustic_costs_are_scaled(output, model_path, write, capsys):
    command = ["rescore", model_path, write("lists", ["a-1 SEE YOU", "a-2 SEE EWE"]), "--weight", 0]
    command += ["--costs", write("lm", ["a-1 10", "a-2 15"])]
    acoustic = write("ac", ["a-1 520", "a-2 500"])
    assert output(*command, "--acoustic-costs", acoustic) == "a SEE YOU\n"
    assert output(*command, "--acoustic-costs", acoustic, "--acoustic-scale", 1) == "a SEE EWE\n"
    assert run(list(map(str, [*command, "--costs", acoustic]))) == 0
    assert "--acoustic-costs" in capsys.readouterr().err
