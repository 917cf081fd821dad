"""Results on disk: one JSON line for each cell of a grid, written as soon as it is known."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return round(value, 5) if isinstance(value, float) else value


@dataclass(frozen=True)
class Store:
    path: Path

    def rows(self, **key: Any) -> list[Row]:
        """The rows that agree with `key`. A line that a kill cut short is passed over, and so run again."""
        lines = self.path.read_text("utf-8").splitlines() if self.path.exists() else []
        rows = []
        for line in lines:
            try:
                rows.append(json.loads(line))
            except json.JSONDecodeError:
                continue
        return [row for row in rows if all(row.get(name) == value for name, value in key.items())]

    def one(self, **key: Any) -> Row:
        return self.rows(**key)[0]

    def add(self, key: Row, result: Row) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        is_whole = not self.path.exists() or self.path.read_bytes()[-1:] in (b"", b"\n")
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\n" * (not is_whole) + json.dumps(_rounded(key | result), ensure_ascii=False) + "\n")
        print(self.path.stem, *key.values(), flush=True)
