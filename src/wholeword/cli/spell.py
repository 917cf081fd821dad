"""`wholeword spell`: the toy task."""

import sys
from typing import Annotated, Literal

from typer import Argument, Option

from wholeword.cli.common import AsJson, Encoding, print_json
from wholeword.settings import MAX_BEAM, MAX_SEED, Scorer


def spell(
    vectors: Annotated[str, Argument(metavar="VECTORS", help="A GloVe, word2vec or fastText text file, or its .gz.")],
    method: Annotated[Literal["crf", "baseline"], Option(help="The loss after the warm start.")] = "crf",
    scorer: Annotated[Scorer, Option(help="The CRF's score of a whole word.")] = "mean-logprob",
    loss: Annotated[
        Literal["prefix", "word", "printed"],
        Option(help="The CRF's loss: on words and prefixes, on words alone, or as printed on the slides."),
    ] = "prefix",
    beam: Annotated[int, Option(min=1, max=MAX_BEAM, help="Width of the training beam.")] = 4,
    decode_beam: Annotated[int | None, Option(min=1, max=MAX_BEAM, help="By default the same as --beam.")] = None,
    length_norm: Annotated[bool, Option("--length-norm", help="Rank the baseline's words by their mean.")] = False,
    words: Annotated[int, Option(min=10, help="Words to read. Every tenth is held out.")] = 4000,
    width: Annotated[int, Option(min=1, max=2048, help="Size of the LSTM.")] = 128,
    warm_epochs: Annotated[int, Option(min=0, help="Epochs of per-character loss first.")] = 8,
    epochs: Annotated[int, Option(min=1, help="Epochs of the chosen method.")] = 5,
    seed: Annotated[int, Option(min=0, max=MAX_SEED, help="Seed for the weights and the order of words.")] = 0,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Learn to spell words from their embeddings: the toy task."""
    from wholeword.network.scorers import STEERING, Steering
    from wholeword.toy.task import Task, accuracy, decode
    from wholeword.toy.vectors import read_vectors

    read = read_vectors(vectors, words, encoding)
    task = Task.of(read)
    print(f"Training on {len(task.training):,} words; skipped {read.skipped:,} other entries.", file=sys.stderr)

    from wholeword.toy.fitting import Crf, fit, fresh_weights

    weights = fresh_weights(task, width, seed)
    if warm_epochs:
        weights = fit(task, weights, seed, epochs=warm_epochs).weights
    fitted = fit(task, weights, seed, Crf(scorer, beam, loss) if method == "crf" else None, epochs)
    steering = STEERING[scorer] if method == "crf" else Steering(mean=length_norm)
    results = {
        name: accuracy(task, rows, decode(task, fitted.weights, rows, decode_beam or beam, steering))
        for name, rows in (("training", task.training), ("held_out", task.held_out))
    }
    if as_json:
        print_json({"method": method, "final_loss": fitted.losses[-1], **results})
        return
    print(f"{'':<10}{'words':>7}{'exact match':>13}{'edit distance':>15}")
    for name, result in results.items():
        label = name.replace("_", " ")
        print(f"{label:<10}{result['words']:>7}{result['exact_match']:>13.1%}{result['edit_distance']:>15.2f}")
