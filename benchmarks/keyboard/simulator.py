"""What the typing benchmarks share."""

from collections.abc import Callable

WORDS = 5000  # that are typed

Predict = Callable[[str, int], list]


def line_alone(predict: Predict) -> Predict:
    return lambda text, k: predict(text.rpartition("\n")[2], k)
