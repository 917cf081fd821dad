"""The one error that a user's mistake raises."""

from importlib.util import find_spec


class WholewordError(ValueError):
    """Bad input or a bad option. The message is one line, with the cause and the cure."""


def check_installed(package: str, job: str, cure: str = "install wholeword in full") -> None:
    if find_spec(package) is None:
        raise WholewordError(f"{job} needs {package}, which is not installed; {cure}")


def check_can_train() -> None:
    check_installed("torch", "training")


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise WholewordError(f"{name} is {value}; give a value from {low:,} to {high:,}")
