"""`wholeword rescore`"""

import math
import sys
import warnings

import click

import wholeword
from wholeword.cli.common import encoding_option, model_argument, print_json
from wholeword.errors import WholewordError, check_range

_MOST_WEIGHT = 1_000_000


@click.command()
@model_argument
@click.argument("nbest")
@click.option("--score", "score_fields", metavar="FIELD", multiple=True, help="JSON's score, or -FIELD for a cost.")
@click.option("--costs", metavar="FILE", multiple=True, help="Kaldi's cost of each hypothesis. Repeatable; they add.")
@click.option("--acoustic-costs", metavar="FILE", help="Kaldi's acoustic costs, which are scaled and then added.")
@click.option("--acoustic-scale", type=float, help="On the acoustic costs.  [default: 0.1]")
@click.option("--words", metavar="FILE", help="Kaldi's words.txt, for hypotheses of word ids.")
@click.option("--references", metavar="FILE", help="Lines of an utterance's id and its true text.")
@click.option("--weight", type=float, help="On the model's ln p.  [default: tuned on references, or a cautious one]")
@click.option("--word-bonus", type=float, help="Added for each word.  [default: tuned, or no word may be left out]")
@click.option("--carry", is_flag=True, help="Read each chosen text as the next utterance's context.")
@click.option("--characters", is_flag=True, help="Count errors in characters, not in words.")
@encoding_option
def rescore(
    model: str,
    nbest: str,
    score_fields: tuple[str, ...],
    costs: tuple[str, ...],
    acoustic_costs: str | None,
    acoustic_scale: float | None,
    words: str | None,
    references: str | None,
    weight: float | None,
    word_bonus: float | None,
    carry: bool,
    characters: bool,
    encoding: str | None,
) -> None:
    """Rerank n-best lists from speech or OCR.

    NBEST is JSON Lines or Kaldi-style text, and each utterance's best text is printed in the same form.
    """
    from wholeword.io.nbest import ACOUSTIC_SCALE, KaldiFiles, read_nbest
    from wholeword.speech.rescoring import Errors, Weights, safe_weights, weigh_lists

    check_range("weight", weight or 0, 0, _MOST_WEIGHT)
    check_range("word bonus", word_bonus or 0, -_MOST_WEIGHT, _MOST_WEIGHT)
    check_range("acoustic scale", acoustic_scale or 0, 0, _MOST_WEIGHT)
    if acoustic_scale is not None and not acoustic_costs:
        raise WholewordError("--acoustic-scale has nothing to scale; give that file as --acoustic-costs")
    kaldi = KaldiFiles(costs, acoustic_costs, ACOUSTIC_SCALE if acoustic_scale is None else acoustic_scale, words)
    network = wholeword.load(model).network
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as doubts:
        utterances, is_json = read_nbest(nbest, kaldi, references, encoding, score_fields)
    for doubt in doubts:
        print("wholeword:", doubt.message, file=sys.stderr)
    weights = safe_weights(network, utterances, word_bonus) if weight is None else Weights(weight, word_bonus)
    errors = None if utterances[0].reference is None else Errors(utterances, characters)
    weighings = weigh_lists(network, utterances, weights, carry)
    if errors:
        if is_tuned := None in (weight, word_bonus):
            weights = errors.tuned(weighings, weight, word_bonus)
            weighings = weigh_lists(network, utterances, weights, carry) if carry else weighings
        before, after = errors.rate(weighings, Weights(0, 0)), errors.rate(weighings, weights)
        print(
            f"{'character' if characters else 'word'} error rate: {before:.2%} before, {after:.2%} after, "
            f"{errors.oracle():.2%} at best\n--weight {weights.weight:g} --word-bonus {weights.word_bonus:g}"
            + " (tuned on these lists; give them for others)"
            * is_tuned,
            file=sys.stderr,
        )
    for utterance, weighing in zip(utterances, weighings, strict=True):
        text = utterance.texts[best := weighing.best(weights)]
        if is_json:
            score, bits = weighing.totals(weights)[best], -weighing.terms[best, 1] / math.log(2)
            print_json({"id": utterance.id, "text": text, "index": best, "score": score, "bits": bits})
        else:
            print(utterance.id, *text.split())
