"""How a model is trained, and how model and training are sized to a corpus."""

from dataclasses import dataclass, replace

from wholeword.counts.ngrams import LARGEST_SCALE
from wholeword.settings import Settings

_DENSE_MATRICES = (
    *("reader.hidden", "speller.context", "reader.input", "speller.hidden", "speller.input", "speller.output"),
    *("lexicon.query", "recent.query", "recent.state_key", "recent.word_key", "mixer.facts", "mixer.output"),
    *("crf.facts", "crf.state", "crf.word", "crf.output_query"),
)
_TOKENS_PER_STREAM = 8000
_CRF_BOOST = 3  # it starts late, and from nothing
_STEP_CRF_STREAMS = 32  # its facts are found on the CPU, which a GPU's whole batch would wait for
_TOKENS_FOR_USUAL_NGRAMS = 2_500_000
_MINUTES_FOR_WIDER = 20  # in a short run, the steps that a wider network costs are worth more than it is
_ADAPTING_RATE = 0.1
_GPU_STREAMS = 128  # in each worker, whose cache has places for no more than 227


@dataclass(frozen=True)
class Recipe:
    lexicon_size: int = 2000
    affix_count: int = 8000
    ngram_scale: float = 1.0  # on the most entries that are kept
    workers: int = 2
    streams: int = 32  # in each worker
    steps: int = 32  # tokens of each stream in a batch
    passage: int = 2048  # tokens that a stream reads before it starts afresh somewhere else
    rate: float = 1.2e-2
    soap_rate: float = 7e-3  # for the dense matrices; 0 leaves them to plain AdamW
    context_boost: float = 7.0  # on the start and the rate of the speller's context, which the speller damps
    decay: float = 0.05
    dropouts: tuple[float, ...] = (0.0, 0.1, 0.15, 0.2, 0.25)  # in each pass; the first cannot overfit
    alone_weight: float = 0.5  # of the network's loss without the mixer, which would otherwise starve it
    averaging: float = 0.05  # the weights that are kept average about this share of the steps so far
    max_epochs: float = 12
    step_crf_from: float = 0.5  # the progress from which the CRF at every step learns too

    # The second stage, for a CRF over a beam's words:
    crf_share: float = 0.05  # of the time
    crf_rate: float = 2e-2
    crf_streams: int = 8
    crf_words: int = 64  # words of each batch that get a beam
    crf_trains_network: bool = False  # otherwise only the word score learns, and the bits stay as they are
    base_weight: float = 0.0  # of the first stage's loss, mixed into the CRF's

    @property
    def batch_size(self) -> int:
        return self.workers * self.streams * self.steps

    @property
    def step_crf_places(self) -> int:
        """Of each worker's batch, that the CRF at every step learns from."""
        return min(self.streams, _STEP_CRF_STREAMS) * self.steps

    def for_crf(self, processes: int) -> "Recipe":
        """The CRF stage learns from few words of a batch, and its search is mostly Python, so it has one worker."""
        return replace(self, workers=processes, streams=min(self.crf_streams, self.workers * self.streams // processes))

    def plain(self, processes: int = 1) -> "Recipe":
        """AdamW on small batches: the recipe with which the three methods were tuned and compared."""
        streams = min(16, self.workers * self.streams // processes)
        changes = replace(self, workers=processes, streams=streams, crf_streams=streams, dropouts=(0.1,))
        return replace(changes, rate=7e-3, soap_rate=0.0, context_boost=1.0)

    def for_adapting(self) -> "Recipe":
        """Small steps, which keep what the model knew."""
        slower = replace(self, rate=self.rate * _ADAPTING_RATE, soap_rate=self.soap_rate * _ADAPTING_RATE)
        return replace(slower, crf_rate=self.crf_rate * _ADAPTING_RATE, decay=0.0)

    def dropout(self, epoch: float) -> float:
        return self.dropouts[min(int(epoch), len(self.dropouts) - 1)]

    def soap(self) -> dict[str, float]:
        """The matrices that take SOAP steps, largest first, and their rates."""
        rates = dict.fromkeys(_DENSE_MATRICES, self.soap_rate)
        rates["speller.context"] *= self.context_boost
        rates |= {name: rate * _CRF_BOOST for name, rate in rates.items() if name.startswith("crf.")}
        return rates if self.soap_rate else {}


def sized_for(
    tokens: int, settings: Settings, on_gpu: bool = False, processes: int = 1, minutes: float | None = None
) -> tuple[Settings, Recipe]:
    """A short text gets a narrower network, smaller batches and more dropout; a long one, given time, the opposite."""
    most_streams = _GPU_STREAMS if on_gpu else Recipe.streams
    streams = max(4, tokens // _TOKENS_PER_STREAM)
    workers = processes if processes > 1 or streams < 16 else Recipe.workers
    recipe = Recipe(workers=workers, streams=max(1, min(most_streams, streams // workers)))
    recipe = replace(recipe, ngram_scale=min(max(1, tokens / _TOKENS_FOR_USUAL_NGRAMS) ** 0.5, LARGEST_SCALE))
    if settings.method == "full" and tokens >= 400_000 and (minutes or 0) >= _MINUTES_FOR_WIDER:
        settings, recipe = replace(settings, speller_width=192), replace(recipe, lexicon_size=4000, affix_count=16000)
    if on_gpu and tokens >= 2_000_000:
        settings = replace(settings, word_width=256, reader_width=512, key_width=96, speller_width=256)
        recipe = replace(recipe, lexicon_size=8000, affix_count=24000, rate=6e-3, soap_rate=3.5e-3)
    if settings.method != "full" and not on_gpu:
        recipe = recipe.plain(processes)
    if tokens < 400_000:
        recipe = replace(recipe, dropouts=(0.1, 0.2, 0.3), decay=0.1)
    if tokens < 40_000:
        settings = replace(settings, word_width=64, reader_width=128, key_width=32, speller_width=96)
    if not settings.has("lexicon"):
        recipe = replace(recipe, context_boost=1.0)
    if settings.method == "crf":
        # The whole network learns as a CRF, beside the per-character loss, which keeps the search on course.
        recipe = replace(recipe, crf_share=0.25, crf_rate=5e-3, crf_words=256, crf_trains_network=True, base_weight=2.0)
    return settings, recipe


def for_drawn_text(settings: Settings, recipe: Recipe) -> tuple[Settings, Recipe]:
    """Words in random order hold little to learn, and a larger network would learn their noise."""
    narrow = replace(settings, word_width=16, reader_width=32, key_width=16, speller_width=32)
    return narrow, replace(recipe, max_epochs=1, lexicon_size=Recipe.lexicon_size)
