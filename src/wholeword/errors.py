"""The one error that a user's mistake raises."""

from importlib.util import find_spec


class WholewordError(ValueError):
    """Bad input or a bad option. The message is one line, with the cause and the cure."""


def check_can_train() -> None:
    if find_spec("torch") is None:
        raise WholewordError("training needs torch, which a light install lacks; install wholeword in full")


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise WholewordError(f"{name} is {value}; give a value from {low:,} to {high:,}")
