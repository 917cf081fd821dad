"""What the routes take and give."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from wholeword.keyboard.accepting import Edit
from wholeword.keyboard.phrases import MAX_PHRASES
from wholeword.keyboard.suggesting import MAX_SUGGESTIONS

MAX_TEXT = 100_000  # characters
MAX_ENTRIES = 1000

Entry = Annotated[str, Field(max_length=1000)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Text(Body):
    text: str = Field(max_length=MAX_TEXT, examples=["See you tom"])


class Typing(Text):
    k: int = Field(3, ge=1, le=MAX_SUGGESTIONS)
    after: str | None = Field(None, max_length=MAX_TEXT, description="The text after the cursor, to get each `edit`.")


class Phrasing(Typing):
    k: int = Field(3, ge=1, le=MAX_PHRASES)


class Scanning(Text):
    k: int | None = Field(None, ge=1, description="How many characters to list. By default all.")


class Accepting(Text):
    after: str = Field("", max_length=MAX_TEXT)
    suggestion: Entry = Field(examples=["tomorrow"])


class Words(Body):
    words: list[Entry] = Field(max_length=MAX_ENTRIES)


class Forgetting(Body):
    words: list[Entry] = Field([], max_length=MAX_ENTRIES)
    sentences: list[Entry] = Field([], max_length=10)


class Offer(BaseModel):
    word: str
    probability: float
    source: str
    edit: Edit | None = None


class PhraseOffer(BaseModel):
    text: str
    probability: float
    replaces: str
    edit: Edit | None = None


class Stored(BaseModel):
    words: dict[str, int]
    sentences: dict[str, int]
    blocked: list[str]


class Abilities(BaseModel):
    profiles: bool
    language: str


class Problem(BaseModel):
    detail: str = Field(description="One line, with the cause and the cure.")
