import getpass
import json
import os
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open

import wholeword
from wholeword.cli.main import run
from wholeword.io.model_file import _checksum


def altered(source, target, change, is_forged=True):
    tensors = safetensors.numpy.load_file(source)
    with safe_open(source, "numpy") as file:
        metadata = json.loads(file.metadata()["wholeword"])
    checksum = metadata.pop("checksum")
    change(tensors, metadata)
    metadata["checksum"] = _checksum(metadata, tensors) if is_forged else checksum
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


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_model_saves_again_without_loss_and_can_be_adapted(unseen_text, tmp_path, version):
    old = wholeword.load(Path(__file__).parents[1] / "data" / f"format-{version}.ww")
    old.save(tmp_path / "new.ww")
    new = wholeword.load(tmp_path / "new.ww")
    assert (old.info()["format_version"], new.info()["format_version"]) == (version, 3)
    assert new.score(unseen_text) == old.score(unseen_text)
    assert new.predict("See you t") == old.predict("See you t")
    assert len(wholeword.train(texts=unseen_text, start_from=new, epochs=1).predict("See you t")) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tensors, metadata: metadata.update(format_version=99), "upgrade wholeword"),
        (lambda tensors, metadata: metadata["settings"].update(reader_width=10**9), "damaged"),
        (lambda tensors, metadata: metadata.pop("settings"), "damaged"),
        (lambda tensors, metadata: tensors.pop("speller.bias"), "damaged"),
        (lambda tensors, metadata: tensors.update(followers=tensors["followers"][:-9]), "damaged"),
        (lambda tensors, metadata: tensors.update(followers=tensors["vocabulary"]), "damaged"),
        (lambda tensors, metadata: tensors.update(skipgrams=tensors["vocabulary"]), "damaged"),
        (lambda tensors, metadata: metadata["settings"].update(crf_floor=1e-12), "damaged"),
        (
            lambda tensors, metadata: tensors.update(vocabulary=np.frombuffer(zlib.compress(b" " * 10**7), "u1")),
            "damaged",
        ),
    ],
)
def test_an_altered_file_is_refused(model_path, tmp_path, change, message):
    with pytest.raises(wholeword.WholewordError, match=message):
        wholeword.load(altered(model_path, tmp_path / "altered.ww", change))


@pytest.mark.parametrize("name", ["speller.bias", "vocabulary", None])
def test_the_checksum_catches_a_change_that_would_still_load(model_path, tmp_path, name):
    def change(tensors, metadata):
        if name:
            tensors[name].view(np.uint8)[-2] ^= 1
        else:
            metadata["settings"]["window"] -= 1

    with pytest.raises(wholeword.WholewordError, match="damaged"):
        wholeword.load(altered(model_path, tmp_path / "altered.ww", change, is_forged=False))


@given(st.data())
def test_a_file_with_any_byte_changed_is_refused_or_scores_the_same(model, model_path, tmp_path_factory, data):
    content, path = bytearray(model_path.read_bytes()), tmp_path_factory.getbasetemp() / "changed.ww"
    content[data.draw(st.integers(0, 4000) | st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    with suppress(wholeword.WholewordError):
        assert wholeword.load(path).score("See you, Zed") == model.score("See you, Zed")


def test_a_pickle_is_refused_without_being_run(tmp_path):
    (tmp_path / "model.pt").write_bytes(f"cos\nmkdir\n(V{tmp_path / 'ran'}\ntR.".encode())
    with pytest.raises(wholeword.WholewordError, match="not a wholeword model"):
        wholeword.load(tmp_path / "model.pt")
    assert not (tmp_path / "ran").exists()


def test_a_model_holds_no_path_or_user_name(text, tmp_path):
    folder = tmp_path / "quixley"
    folder.mkdir()
    (folder / "diary.txt").write_text(text[:3000], "utf-8")
    first, second = folder / "first.ww", folder / "second.ww"
    wholeword.train(folder, valid=folder / "diary.txt", epochs=1).save(first)
    wholeword.train(folder / "diary.txt", start_from=first, epochs=1, checkpoint=folder / "diary.state").save(second)
    for path in (first, second):
        with safe_open(path, "numpy") as file:
            held = str(file.metadata()) + zlib.decompress(file.get_tensor("vocabulary")).decode()
        assert not [name for name in ("quixley", "diary", "first", "/", f'"{getpass.getuser()}"') if name in held]


@pytest.mark.parametrize("mode", [0o600, 0o400, 0o640])
def test_what_is_made_from_a_private_model_is_as_private(model_path, text, tmp_path, mode):
    (private := shutil.copy(model_path, tmp_path / "private.ww")).chmod(mode)
    shutil.copy(model_path, tmp_path / "older.ww").chmod(0o644)
    loaded = wholeword.load(private)
    loaded.save(tmp_path / "older.ww")
    assert run(["shrink", str(private), "-o", str(tmp_path / "small.ww")]) == 0
    wholeword.train(texts=text[:500], start_from=loaded, epochs=1, checkpoint=tmp_path / "state").save(tmp_path / "a")
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir() if path != private] == [mode | 0o600] * 4


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to any group")
def test_a_copy_is_not_opened_to_another_group(model_path, tmp_path):
    for name, group in (("a.ww", 4001), ("b.ww", 4002)):
        shutil.copy(model_path, tmp_path / name).chmod(0o640)
        os.chown(tmp_path / name, -1, group)
    for name, expected in (("new.ww", (0o640, 4001)), ("b.ww", (0o600, 4002))):
        wholeword.load(tmp_path / "a.ww").save(tmp_path / name)
        status = (tmp_path / name).stat()
        assert (status.st_mode & 0o777, status.st_gid) == expected


def test_a_truncated_file_is_refused(model_path, tmp_path):
    (tmp_path / "cut.ww").write_bytes(model_path.read_bytes()[:-10])
    with pytest.raises(wholeword.WholewordError, match="cut short"):
        wholeword.load(tmp_path / "cut.ww")


def test_saving_never_replaces_a_file_that_is_not_a_model(model, tmp_path):
    (tmp_path / "notes.txt").write_text("my notes", "utf-8")
    with pytest.raises(wholeword.WholewordError, match="not a wholeword model"):
        model.save(tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text("utf-8") == "my notes"


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-3"])
def test_a_stored_model_gives_what_it_always_gave(name, monkeypatch):
    """The files were trained on the made-up text of conftest.py. Neither they nor these figures may be regenerated."""
    data = Path(__file__).parents[1] / "data"
    model, expected = wholeword.load(data / f"{name}.ww"), json.loads((data / f"{name}.json").read_text("utf-8"))
    assert [row.bits for row in model.score(expected["text"])] == pytest.approx(expected["bits"], abs=1e-3)
    monkeypatch.setattr("wholeword.keyboard.suggesting._FILLING_FACTOR", 0)  # they have words of any probability
    for typed, probabilities in expected["suggestions"].items():
        assert {s.word: s.probability for s in model.predict(typed)} == pytest.approx(probabilities, rel=1e-2)
