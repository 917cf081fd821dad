import json
from pathlib import Path

import pytest
import safetensors.numpy
from safetensors import safe_open

import wholeword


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


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tensors, metadata: metadata.update(format_version=99), "upgrade wholeword"),
        (lambda tensors, metadata: metadata["settings"].update(reader_width=10**9), "damaged"),
        (lambda tensors, metadata: metadata.pop("settings"), "damaged"),
        (lambda tensors, metadata: tensors.pop("speller.bias"), "damaged"),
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


def test_a_model_of_format_1_gives_what_it_always_gave():
    """The file was trained on the made-up text of conftest.py. Neither it nor these figures may be regenerated."""
    data = Path(__file__).parent / "data"
    model, expected = wholeword.load(data / "format-1.ww"), json.loads((data / "format-1.json").read_text("utf-8"))
    assert [row.bits for row in model.score(expected["text"])] == pytest.approx(expected["bits"], abs=1e-3)
    for typed, probabilities in expected["suggestions"].items():
        assert {s.word: s.probability for s in model.predict(typed)} == pytest.approx(probabilities, rel=1e-2)
