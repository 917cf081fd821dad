"""`wholeword spell`: the toy task."""

import sys
from typing import Literal

import click
from click import IntRange

from wholeword.cli.common import encoding_option, json_option, one_of, print_json
from wholeword.errors import check_can_train
from wholeword.settings import MAX_BEAM, MAX_SEED, Scorer

Method = Literal["crf", "baseline"]
Loss = Literal["prefix", "word", "printed"]


@click.command()
@click.argument("vectors")
@click.option("--method", type=one_of(Method), default="crf", help="The loss after the warm start.")
@click.option("--scorer", type=one_of(Scorer), default="mean-logprob", help="The CRF's score of a whole word.")
@click.option(
    "--loss",
    type=one_of(Loss),
    default="prefix",
    help="The CRF's loss: on words and prefixes, on words alone, or as printed on the slides.",
)
@click.option("--beam", type=IntRange(1, MAX_BEAM), default=4, help="Width of the training beam.")
@click.option("--decode-beam", type=IntRange(1, MAX_BEAM), help="By default the same as --beam.")
@click.option("--length-norm", is_flag=True, help="Rank the baseline's words by their mean.")
@click.option("--words", type=IntRange(10), default=4000, help="Words to read. Every tenth is held out.")
@click.option("--width", type=IntRange(1, 2048), default=128, help="Size of the LSTM.")
@click.option("--warm-epochs", type=IntRange(0), default=8, help="Epochs of per-character loss first.")
@click.option("--epochs", type=IntRange(1), default=5, help="Epochs of the chosen method.")
@click.option("--seed", type=IntRange(0, MAX_SEED), default=0, help="Seed for the weights and the order of words.")
@json_option
@encoding_option
def spell(
    vectors: str,
    method: Method,
    scorer: Scorer,
    loss: Loss,
    beam: int,
    decode_beam: int | None,
    length_norm: bool,
    words: int,
    width: int,
    warm_epochs: int,
    epochs: int,
    seed: int,
    as_json: bool,
    encoding: str | None,
) -> None:
    """Learn to spell words from their embeddings: the toy task.

    VECTORS is a GloVe, word2vec or fastText text file, or its .gz.
    """
    check_can_train()
    from wholeword.io.vectors import read_vectors
    from wholeword.network.scorers import STEERING, Steering
    from wholeword.toy.task import Task, accuracy, decode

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
