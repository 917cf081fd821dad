import json
import zlib
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from safetensors import safe_open

import wholeword
from wholeword.cli.main import run


def altered(source, target, change):
    tensors = safetensors.numpy.load_file(source)
    with safe_open(source, "numpy") as file:
        metadata = json.loads(file.metadata()["wholeword"])
    change(tensors, metadata)
    safetensors.numpy.save_file(tensors, target, {"wholeword": json.dumps(metadata)})
    return target


def test_save_and_load_change_nothing(model, model_path, unseen_text, tmp_path):
    loaded = wholeword.load(model_path)
    assert loaded.score(unseen_text) == model.score(unseen_text)
    assert loaded.predict("The cat w", k=10) == model.predict("The cat w", k=10)
    assert loaded.info() == model.info()
    loaded.save(tmp_path / "again.ww")
    assert (tmp_path / "again.ww").read_bytes() == model_path.read_bytes()
    assert [path.name for path in tmp_path.iterdir()] == ["again.ww"]


def test_eight_bit_weights_are_smaller_and_nearly_as_good(model, model_path, unseen_text, tmp_path):
    assert run(["shrink", str(model_path), "-o", str(tmp_path / "small.ww")]) == 0
    assert (tmp_path / "small.ww").stat().st_size < 0.7 * model_path.stat().st_size
    small, whole = (
        sum(row.bits for row in m.score(unseen_text)) for m in (wholeword.load(tmp_path / "small.ww"), model)
    )
    assert small != whole
    assert small == pytest.approx(whole, rel=0.005)


def test_a_model_of_format_1_saves_again_without_loss(unseen_text, tmp_path):
    old = wholeword.load(Path(__file__).parent / "data" / "format-1.ww")
    old.save(tmp_path / "new.ww")
    new = wholeword.load(tmp_path / "new.ww")
    assert (old.info()["format_version"], new.info()["format_version"]) == (1, 2)
    assert new.score(unseen_text) == old.score(unseen_text)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tensors, metadata: metadata.update(format_version=99), "upgrade wholeword"),
        (lambda tensors, metadata: metadata["settings"].update(reader_width=10**9), "damaged"),
        (lambda tensors, metadata: metadata.pop("settings"), "damaged"),
        (lambda tensors, metadata: tensors.pop("speller.bias"), "damaged"),
        (lambda tensors, metadata: tensors.update(followers=tensors["followers"][:-9]), "damaged"),
        (lambda tensors, metadata: tensors.update(followers=tensors["vocabulary"]), "damaged"),
        (
            lambda tensors, metadata: tensors.update(vocabulary=np.frombuffer(zlib.compress(b" " * 10**7), "u1")),
            "damaged",
        ),
    ],
)
def test_an_altered_file_is_refused(model_path, tmp_path, change, message):
    with pytest.raises(wholeword.WholewordError, match=message):
        wholeword.load(altered(model_path, tmp_path / "altered.ww", change))


def test_a_truncated_file_is_refused(model_path, tmp_path):
    (tmp_path / "cut.ww").write_bytes(model_path.read_bytes()[:-10])
    with pytest.raises(wholeword.WholewordError, match="cut short"):
        wholeword.load(tmp_path / "cut.ww")


def test_saving_never_replaces_a_file_that_is_not_a_model(model, tmp_path):
    (tmp_path / "notes.txt").write_text("my notes", "utf-8")
    with pytest.raises(wholeword.WholewordError, match="not a wholeword model"):
        model.save(tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text("utf-8") == "my notes"


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_stored_model_gives_what_it_always_gave(name):
    """The files were trained on the made-up text of conftest.py. Neither they nor these figures may be regenerated."""
    data = Path(__file__).parent / "data"
    model, expected = wholeword.load(data / f"{name}.ww"), json.loads((data / f"{name}.json").read_text("utf-8"))
    assert [row.bits for row in model.score(expected["text"])] == pytest.approx(expected["bits"], abs=1e-3)
    for typed, probabilities in expected["suggestions"].items():
        assert {s.word: s.probability for s in model.predict(typed)} == pytest.approx(probabilities, rel=1e-2)
