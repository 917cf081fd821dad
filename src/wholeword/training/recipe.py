"""How a model is trained, and how model and training are sized to a corpus."""

from dataclasses import dataclass, replace

from wholeword.settings import Settings


@dataclass(frozen=True)
class Recipe:
    lexicon_size: int = 4000
    affix_count: int = 8000
    streams: int = 16
    steps: int = 32  # tokens of each stream in a batch
    passage: int = 2048  # tokens that a stream reads before it starts afresh somewhere else
    window: int = 512  # recent words in training; the model holds more in use
    rate: float = 7e-3
    decay: float = 0.05
    dropout: float = 0.1
    averaging: float = 0.05  # the weights that are kept average about this share of the steps so far
    max_epochs: float = 12

    crf_share: float = 0.1  # of the time
    crf_rate: float = 2e-2
    crf_words: int = 64  # words of each batch that get a beam
    crf_trains_network: bool = False  # otherwise only the word score learns, and the bits stay as they are
    base_weight: float = 0.0  # of the first stage's loss, mixed into the CRF's


def sized_for(tokens: int, settings: Settings) -> tuple[Settings, Recipe]:
    """A short text gets a narrower network, smaller batches and more dropout."""
    recipe = Recipe(streams=min(Recipe.streams, max(4, tokens // 8000)))
    if tokens < 400_000:
        recipe = replace(recipe, dropout=0.25, decay=0.1)
    if tokens < 40_000:
        settings = replace(settings, word_width=64, reader_width=128, key_width=32, speller_width=96)
    if settings.method == "crf":
        # The whole network learns as a CRF, beside the per-character loss, which keeps the search on course.
        recipe = replace(recipe, crf_share=0.25, crf_rate=5e-3, crf_words=256, crf_trains_network=True, base_weight=2.0)
    return settings, recipe
