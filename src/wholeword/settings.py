"""What a model is made of. Checked once, and saved in the model file."""

import operator
from dataclasses import dataclass
from typing import Literal, get_args

from wholeword.errors import WholewordError, check_range

Method = Literal["full", "crf", "baseline"]
Part = Literal["lexicon", "recent", "counts", "crf"]
Scorer = Literal["hidden", "mean-score", "mean-prob", "mean-logprob"]
Normaliser = Literal["beam", "tail"]
Format = Literal["text", "wrapped", "html", "markdown", "jsonl", "subtitles", "whatsapp"]

MAX_BEAM = 256
MAX_SEED = 2**32 - 1
DEFAULT_MINUTES = 10
DEFAULT_MAX_WORDS = 2000  # for the ranking measures, which take a search for each letter


@dataclass(frozen=True)
class Settings:
    method: Method = "full"
    without: tuple[Part, ...] = ()
    scorer: Scorer = "hidden"
    normaliser: Normaliser = "tail"
    beam: int = 8
    crf_floor: float = 0.0025  # the listed weight above which the CRF scores a word at every step; 0 for none
    shortlist: int = 8  # without a floor: the lexicon and recent words that it scores beside a beam's, after a letter
    window: int = 1024  # recent words attended to
    memory: int = 16384  # tokens of the cache in which repeats and spellings are looked up; part of "recent"
    followers: bool = True  # the n-grams of the training text; part of "counts"
    word_width: int = 128
    reader_width: int = 256
    key_width: int = 64
    symbol_width: int = 32
    speller_width: int = 128

    def __post_init__(self) -> None:
        check_choice("method", self.method, Method)
        check_choice("scorer", self.scorer, Scorer)
        check_choice("normaliser", self.normaliser, Normaliser)
        for part in self.without:
            check_choice("without", part, Part)
        check_range("beam", self.beam, 1, MAX_BEAM)
        for name, low, high in (("shortlist", 0, MAX_BEAM), ("window", 1, 1 << 13), ("memory", 0, 1 << 20)):
            check_range(name, operator.index(getattr(self, name)), low, high)
        if self.crf_floor and not 1e-3 <= self.crf_floor < 1:
            raise WholewordError(f"crf_floor is {self.crf_floor}; give 0, or a weight from 0.001 to 1")
        if self.without and self.method != "full":
            raise WholewordError(f"method {self.method} has no parts to remove; use --without with method full")
        if self.normaliser == "beam" and self.method != "crf":
            raise WholewordError(f"method {self.method} is always exact; use normaliser beam with method crf")
        if self.scorer != "hidden" and not self.has("crf"):
            raise WholewordError("this model has no CRF to use a scorer; leave --scorer out")

    def has(self, part: Part) -> bool:
        if self.method == "full":
            return part not in self.without
        return self.method == part

    def check_has_bits(self) -> None:
        if self.normaliser == "beam":
            raise WholewordError(
                "this model is normalised over its beam alone and has no bits; train with normaliser tail"
            )

    def check_scores_words(self) -> None:
        if self.method == "crf":
            raise WholewordError("method crf cannot weigh a space or a letter alone; train with method full")

    @property
    def has_step_crf(self) -> bool:
        """The mean scores are made of a word's letters, which only a beam spells."""
        return self.method == "full" and self.has("crf") and self.scorer == "hidden" and self.crf_floor > 0

    @property
    def has_beam_crf(self) -> bool:
        return self.has("crf") and not self.has_step_crf

    @property
    def has_skipgrams(self) -> bool:
        return self.has("counts") and self.has_step_crf

    @property
    def has_memory(self) -> bool:
        return self.has("recent") and self.memory > 0

    @property
    def has_ngrams(self) -> bool:
        return self.has("counts") and self.followers

    @property
    def has_mixer(self) -> bool:
        return self.has_memory or self.has_ngrams


def check_choice(name: str, value: str, choices: object) -> None:
    if value not in get_args(choices):
        raise WholewordError(f"{name} is {value!r}; choose one of {', '.join(get_args(choices))}")
