"""Where compiled kernels are kept, and what is said while they compile."""

import os
import subprocess
import sys

import pytest
from numba.core.registry import CPUDispatcher

PART = "from wholeword.runtime.kernels import inlined\n@inlined\ndef part(x):\n    return x + {}\n"
WHOLE = """
import time
from part import part
from wholeword.runtime.kernels import clock, kernel
@kernel
def whole(x):
    return part(x)
began, counted = time.monotonic(), clock()
print(whole(1))
assert not whole.stats.cache_misses or clock() - counted < (time.monotonic() - began) / 2
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "part.py").write_text(PART.format(1))
    (tmp_path / "whole.py").write_text(WHOLE)

    def run(cache_home=tmp_path / "home"):
        environment = os.environ | {"XDG_CACHE_HOME": str(cache_home), "NUMBA_CACHE_DIR": ""}
        done = subprocess.run(
            [sys.executable, "-B", tmp_path / "whole.py"], env=environment, capture_output=True, text=True
        )
        assert not done.returncode, done.stderr
        return done.stdout, done.stderr

    return run


def test_a_kernel_is_compiled_once_and_again_when_a_part_changes(run, tmp_path):
    printed, said = run()
    assert (printed, said.count("compiling")) == ("2\n", 1)
    assert run() == ("2\n", "")
    (tmp_path / "part.py").write_text(PART.format(10))
    assert run()[0] == "11\n"


def test_an_install_that_cannot_be_written_keeps_them_elsewhere_or_says_how(run, tmp_path):
    (tmp_path / "__pycache__").touch()  # root may write any folder, but none can be made here
    printed, said = run(tmp_path / "__pycache__")
    assert printed == "2\n"
    assert "NUMBA_CACHE_DIR" in said
    assert "only once" in run()[1]
    assert run() == ("2\n", "")


def test_no_kernel_is_compiled_for_a_second_set_of_types(model, text):
    model.predict(text[:3000], k=30, fuzzy=True), model.score("a\nb", by_line=True), model.generate(seed=0)
    model.score_words(["See", "you"], entropy=True), model.session().next_characters("See y")
    modules = [module for name, module in sys.modules.items() if name.startswith("wholeword.")]
    found = {item for module in modules for item in vars(module).values() if isinstance(item, CPUDispatcher)}
    kernels = {item.__name__: len(item.signatures) for item in found if not item.targetoptions.get("forceinline")}
    assert len(kernels) > 20
    assert [name for name, signatures in kernels.items() if signatures > 1] in (
        [],
        ["forward"],
    )  # with packed weights too
