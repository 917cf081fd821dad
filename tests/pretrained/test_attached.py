"""A model with a pretrained one, as its users meet it."""

import json
import math
import pickle
import shutil
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from fastapi.testclient import TestClient

import wholeword
from wholeword import kenlm
from wholeword.cli.main import run
from wholeword.model import Model
from wholeword.serving.app import make_app

TEXT = "See you tomorrow... Anna?!\nI don’t like <s> 東京 😀 in the rain.\n"


def bits(model, text=TEXT, **options):
    return [row.bits for row in model.score(text, **options)]


def test_every_interface_gives_the_same_probabilities(joined, model, tmp_path):
    assert bits(joined) != pytest.approx(bits(model), abs=0.1)
    assert -joined.session().log_prob("", TEXT) / math.log(2) == pytest.approx(sum(bits(joined)), rel=1e-4)
    assert bits(joined, by_line=True, cache=True) == pytest.approx(
        [own for line in TEXT.splitlines(True) for own in bits(joined, line)], abs=1e-2
    )
    joined.save(tmp_path / "m.ww")
    stand_in, states = kenlm.Model(tmp_path / "m.ww", kenlm.Config(cache=True)), [kenlm.State(), kenlm.State()]
    stand_in.BeginSentenceWrite(states[0])
    assert -stand_in.BaseScore(states[0], "See", states[1]) * math.log2(10) == pytest.approx(bits(joined)[0], rel=1e-4)
    assert -stand_in.score("See you tomorrow", eos=False) * math.log2(10) == pytest.approx(
        sum(bits(joined)[:3]), rel=1e-4
    )
    client = TestClient(make_app(joined), base_url="http://localhost")
    assert [row["bits"] for row in client.post("/score", json={"text": TEXT}).json()] == pytest.approx(bits(joined))


def test_a_table_moves_the_boundary_and_keeps_the_total(joined):
    rows = joined.score_words(["See", "you", "tomorrow"], entropy=True)
    moved = sum(row.bits for row in rows) - sum(bits(joined, "See you tomorrow"))
    assert moved > 0  # for the white space after the last word
    assert all(0 < row.entropy < 30 for row in rows)
    assert [row.bits for row in joined.score_words(["See", "you"])] == pytest.approx(
        [row.bits for row in rows[:2]], abs=1e-3
    )


def test_a_keyboard_works_and_learns(joined):
    session = joined.session(fuzzy=True)
    assert sum(session.next_characters("See y").values()) == pytest.approx(1)
    session.learn("Quixley")
    assert session.predict("I met Quix")[0].word == "Quixley"
    assert "pretrained" in {own.source for own in session.predict("See ", 50)}
    assert joined.generate("See", 5, seed=0).startswith("See")


def test_the_file_names_the_model_and_holds_none_of_it(joined, model, folder, tmp_path):
    joined.save(tmp_path / "joined.ww")
    model.save(tmp_path / "plain.ww")
    assert (tmp_path / "joined.ww").stat().st_size - (tmp_path / "plain.ww").stat().st_size < 2000
    loaded = wholeword.load(tmp_path / "joined.ww")
    assert loaded.info()["pretrained"] == str(folder)
    assert bits(loaded) == bits(joined) == bits(pickle.loads(pickle.dumps(joined)))


def test_fitting_finds_that_a_random_model_is_of_no_use(text, folder, joined, unseen_text):
    fitted = wholeword.train(texts=text, epochs=4, device="cpu", pretrained=folder)
    assert sum(bits(fitted, unseen_text)) < 0.9 * sum(bits(joined, unseen_text))


def test_with_no_text_the_scores_are_the_pretrained_models_own(folder, monkeypatch):
    monkeypatch.setattr("wholeword.training.word_lists._DRAWN_WORDS", 500)
    alone = wholeword.train(pretrained=folder, device="cpu")
    context = alone.session()._context(alone.session()._reader.read("")[0].state)
    assert bits(alone, "See")[0] == pytest.approx(-context.exact.words.log_probs(["See"])[0] / math.log(2), abs=0.01)


def test_a_folder_that_is_gone_or_changed_is_one_line_and_has_a_cure(model_path, folder, tmp_path, capsys, output):
    copy, path = shutil.copytree(folder, tmp_path / "copy"), tmp_path / "m.ww"
    output("train", "--from", model_path, "--pretrained", copy, "-o", path)
    expected = output("predict", path, "See ")
    (copy / "config.json").write_text((copy / "config.json").read_text() + " ")
    for _ in range(2):
        assert run(["predict", str(path), "See "]) == 2
        printed = capsys.readouterr()
        assert (printed.out, printed.err.count("\n")) == ("", 1)
        assert "--pretrained FOLDER" in printed.err
        shutil.rmtree(copy, ignore_errors=True)
    assert str(copy) in output("info", path)
    output("train", "--from", path, "--pretrained", folder, "-o", path)
    assert output("predict", path, "See ") == expected


def test_a_fetch_is_announced_first_and_takes_no_code(joined, folder, monkeypatch, caplog):
    asked = []

    def download(name, revision, local_files_only, allow_patterns, **_):
        if local_files_only:
            raise FileNotFoundError
        asked.append((name, revision, caplog.text, allow_patterns))
        if name == "no/model":
            raise ConnectionError
        return folder

    def from_hub(name):
        pretrained = replace(joined.network.pretrained, name=name, revision="a" * 40)
        return Model(replace(joined.network, pretrained=pretrained), {})

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert bits(from_hub("some/model")) == bits(joined)
    ((name, revision, announced, patterns),) = asked
    assert name in announced
    assert revision in announced
    assert not {"*.py", "*.bin", "*"} & set(patterns)
    with pytest.raises(wholeword.WholewordError, match=r"cannot fetch .*no/model"):
        bits(from_hub("no/model"))


@pytest.mark.parametrize("fault", ["pickle", "code", "encoder", "empty"])
def test_other_kinds_of_model_are_refused(fault, model, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    if fault == "pickle":
        torch.save(safetensors.torch.load_file(copy / "model.safetensors"), copy / "pytorch_model.bin")
        (copy / "model.safetensors").unlink()
    elif fault == "code":
        (copy / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
        (copy / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    elif fault == "encoder":
        sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
        transformers.BertForMaskedLM(
            transformers.BertConfig(vocab_size=420, initializer_range=0.3, **sizes)
        ).save_pretrained(copy)
    else:
        copy = tmp_path
    with pytest.raises(wholeword.WholewordError, match="give a causal language model"):
        wholeword.train(start_from=model, pretrained=copy)
    assert not (tmp_path / "ran").exists()


def test_odd_text_has_finite_bits(joined):
    assert np.isfinite(bits(joined, "a" * 100 + " \ud800\t\t \u0301 ❤️👍🏽 l'été' \x00")).all()
