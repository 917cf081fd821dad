import random
import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import settings

import wholeword
from tests.tiny import tiny_network
from wholeword.cli.main import run
from wholeword.model import Model

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)


def made_up_text(lines, seed):
    """Sentences from a small grammar, with inflected words that are mostly rare."""
    rng = random.Random(seed)
    stems = ["walk", "paint", "garden", "travel", "listen", "wonder", "whisper", "gather", "sprinkl", "juggl"]
    names = ["Tomas", "Žofie", "Renée", "Anna"]

    def made_up():
        return "".join(rng.choice("bdklmnprst") + rng.choice("aeiou") for _ in range(rng.randint(2, 3)))

    shapes = [
        lambda: f"The {rng.choice(['cat', 'dog', 'café owner'])} {rng.choice(stems)}ed near the {made_up()}ville.",
        lambda: f"See you tomorrow, {rng.choice(names)}!",
        lambda: f"I don't like {rng.choice(stems)}ing in the {rng.choice(['rain', 'garden', 'théâtre'])}.",
        lambda: f"They haven't been {made_up()}ing for {rng.randint(2, 40)} days.",
    ]
    return "".join(rng.choice(shapes)() + "\n" for _ in range(lines))


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """A command that had to compile a kernel would say so, and spend its time on that."""
    text = made_up_text(60, seed=0)
    (model := wholeword.train(texts=text, epochs=1, device="cpu")).evaluate(text, max_words=20)
    model.session().learn(text)


@pytest.fixture(scope="session")
def text():
    return made_up_text(500, seed=0)


@pytest.fixture(scope="session")
def unseen_text():
    return made_up_text(25, seed=1)


@pytest.fixture(scope="session")
def model(text):
    return wholeword.train(texts=text, epochs=4, device="cpu")


@pytest.fixture(scope="session")
def short_memory_model(model):
    """The same model with a window that test texts overflow."""
    return Model(replace(model.network, settings=replace(model.network.settings, window=40, memory=70)), {})


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.ww"
    model.save(path)
    return path


@pytest.fixture
def network():
    return tiny_network()


@pytest.fixture(scope="session")
def vectors_path(tmp_path_factory):
    """Words of three letters, whose vectors give their spelling away."""
    rng = np.random.default_rng(0)
    codes = rng.normal(size=(3, 5, 12))
    words = [a + b + c for a in "abcde" for b in "abcde" for c in "abcde"]
    rng.shuffle(words)
    rows = [[w, *(f"{x:.3f}" for x in sum(codes[i, "abcde".index(c)] for i, c in enumerate(w)))] for w in words]
    path = tmp_path_factory.mktemp("vectors") / "vectors.txt"
    path.write_text("".join(" ".join(row) + "\n" for row in rows), "utf-8")
    return path


@pytest.fixture
def output(capsys):
    """Run a command in this process, and give what it printed."""

    def call(*arguments):
        assert run(list(map(str, arguments))) == 0
        return capsys.readouterr().out

    return call


@pytest.fixture(scope="session")
def paragraph_model(text):
    """Trained on lines of fifty sentences."""
    lines = text.splitlines()
    return wholeword.train(
        texts=[" ".join(lines[n : n + 50]) for n in range(0, len(lines), 50)], epochs=4, device="cpu"
    )


@pytest.fixture(scope="session")
def transcript_model(text):
    return wholeword.train(texts=re.sub(r"[.,!]", "", text.lower()), epochs=4, device="cpu")
