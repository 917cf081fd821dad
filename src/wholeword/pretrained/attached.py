"""What a model holds of a pretrained one: its name, and how the two are weighed. The rest is loaded when needed."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from wholeword.errors import WholewordError
from wholeword.pretrained.files import folder_of
from wholeword.pretrained.pieces import Pieces, Place
from wholeword.pretrained.transformer import Attention, Transformer

PLACE_FACTS, WORD_FACTS = 5, 16  # see `inference.joining`

_SAMPLE = "A b.\n a"


class Loaded(NamedTuple):
    transformer: Transformer
    pieces: Pieces


def load_pretrained(name: str, revision: str) -> Loaded:
    transformer = Transformer(folder_of(name, revision), name)
    if not (pieces := Pieces(transformer)).spells(pieces.encode(_SAMPLE), _SAMPLE):
        raise WholewordError(f"the tokenizer of {name} loses case or white space; choose another pretrained model")
    return Loaded(transformer, pieces)


@dataclass(frozen=True, eq=False)
class Pretrained:
    name: str  # on the hub, or a folder's path
    revision: str  # the commit, or the folder's checksum
    primer: str  # read before every text, which sets the style
    wholeness: np.ndarray  # [pieces]
    share_weights: np.ndarray  # [PLACE_FACTS]
    word_weights: np.ndarray  # [WORD_FACTS]

    @cached_property
    def loaded(self) -> Loaded:
        loaded = load_pretrained(self.name, self.revision)
        if len(loaded.pieces.bytes) != len(self.wholeness):
            raise WholewordError(f"{self.name} is not the model that was attached; run 'wholeword train --from' again")
        return loaded

    def holding(self, loaded: Loaded) -> Self:
        """Itself, spared from loading."""
        vars(self)["loaded"] = loaded
        return self

    @cached_property
    def primed(self) -> tuple[Attention, Place]:
        """After the primer. Each text takes a copy of the cache."""
        transformer, pieces = self.loaded
        attention, place = Attention(transformer), pieces.start(self.primer)
        attention.after([place.before, pieces.extended(place.before, place.last)])
        return attention, place

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
