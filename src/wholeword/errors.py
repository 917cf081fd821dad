"""The one error that a user's mistake raises."""


class WholewordError(ValueError):
    """Bad input or a bad option. The message is one line, with the cause and the cure."""


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise WholewordError(f"{name} is {value}; give a value from {low:,} to {high:,}")
