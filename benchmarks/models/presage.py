"""Presage, the usual open predictor, on its own trigrams of the training text. It ranks words and has no bits."""

import ctypes
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from xml.etree import ElementTree

from wholeword.text.tokenizer import split_typed

SUGGESTIONS = 30  # enough to leave three when the simulator drops those that were passed over

_STOCK_SETTINGS = Path("/etc/presage.xml")
_Callback = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)


def train(text: Path, folder: Path) -> None:
    for order in "123":
        command = ["text2ngram", "-n", order, "-l", "-f", "sqlite", "-o", folder / "model", text]
        subprocess.run(command, check=True, capture_output=True)


def predictor(folder: Path, suggestions: int = 3) -> Callable[[str], list[str]]:
    """From the text before the cursor to its words. Only its n-gram predictor is on, which is its fastest form."""
    return learner(folder, folder, (), suggestions)[0]


def learner(
    folder: Path, own_folder: Path, predictors: Sequence[str], suggestions: int, online: bool = False
) -> tuple[Callable[[str], list[str]], Callable[[str], None]]:
    """With more of its predictors: a function that predicts, and one that learns a text into `own_folder`."""
    settings = ElementTree.parse(_STOCK_SETTINGS)
    changes = {
        "PredictorRegistry/PREDICTORS": " ".join(f"{name}Predictor" for name in ["DefaultSmoothedNgram", *predictors]),
        "ContextTracker/ONLINE_LEARNING": "yes" if online else "no",
        "Selector/SUGGESTIONS": str(suggestions),
        "Selector/REPEAT_SUGGESTIONS": "yes",  # a simulator drops those that were passed over
        "Predictors/DefaultSmoothedNgramPredictor/DBFILENAME": str(folder / "model"),
        "Predictors/UserSmoothedNgramPredictor/DBFILENAME": str(own_folder / "user.db"),
        "Predictors/DefaultDejavuPredictor/MEMORY": str(own_folder / "dejavu.txt"),
    }
    for path, value in changes.items():
        settings.find(path).text = value
    settings.write(own_folder / "presage.xml")

    library, engine = ctypes.CDLL("libpresage.so.1"), ctypes.c_void_p()
    streams = [ctypes.create_string_buffer(b""), ctypes.create_string_buffer(b"")]  # the past and the future
    callbacks = [_Callback(lambda _, side=side: ctypes.addressof(streams[side])) for side in range(2)]
    path = bytes(own_folder / "presage.xml")
    if library.presage_new_with_config(callbacks[0], None, callbacks[1], None, path, ctypes.byref(engine)):
        raise RuntimeError("Presage did not start")

    def predict(text: str, _kept_alive: object = callbacks) -> list[str]:
        streams[0] = ctypes.create_string_buffer(text.rpartition("\n")[2].encode())
        found, words = ctypes.POINTER(ctypes.c_char_p)(), []
        if library.presage_predict(engine, ctypes.byref(found)):
            raise RuntimeError("Presage failed to predict")
        while found[len(words)]:
            words.append(found[len(words)].decode(errors="replace"))
        library.presage_free_string_array(found)
        return words

    def learn(text: str) -> None:
        if library.presage_learn(engine, text.encode()):
            raise RuntimeError("Presage failed to learn")

    return predict, learn


def whole_words(predict: Callable[[str], list[str]]) -> Callable[[str, int], list[str]]:
    """Presage takes what follows an apostrophe for a word of its own."""

    def ask(typed: str, k: int) -> list[str]:
        start = split_typed(typed.rpartition("\n")[2])[2].rpartition("'")
        return [start[0] + start[1] + word for word in predict(typed)[:k]]

    return ask
