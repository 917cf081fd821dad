"""Judging a text on its own merits: neither its typography nor its repeats count."""

import itertools
import json
import math

import pytest

import wholeword
from tests.tiny import ALL_TOKENS, HISTORY, context_after, slow_base_weight, tiny_network
from wholeword import kenlm
from wholeword.cli.main import run
from wholeword.scoring.bits import token_bits
from wholeword.scoring.surprisal import score_words
from wholeword.text.tokenizer import tokenize
from wholeword.text.typography import Typography

PLAIN = 'I don\'t like "fine" well-met - rain...'
TYPESET = [
    "I don’t like “ﬁne” well‑met – rain…",
    "I donʼt li\u00adke „fine“ well‐met — ra\u200bin...",
]


def trained_on(text):
    return Typography(dict.fromkeys(tokenize(text), 1))


@pytest.mark.parametrize("typeset", TYPESET)
def test_variants_cost_what_the_training_texts_form_costs(model, model_path, typeset):
    def figures(text):
        return [(row.bits, row.unigram_bits, row.seen) for row in model.score_words(text.split())]

    assert figures(typeset) == figures(PLAIN)
    assert kenlm.Model(model_path).score(typeset) == kenlm.Model(model_path).score(PLAIN)
    assert model.score_document(typeset).perplexity == model.score_document(PLAIN).perplexity
    assert model.score_document(typeset).bits_per_char > model.score_document(PLAIN).bits_per_char


@pytest.mark.parametrize("space", "\u00a0\u202f\u2009")
def test_every_space_is_a_space(model_path, space):
    lm = kenlm.Model(model_path)
    assert lm.score(f"See{space}you{space} tomorrow") == pytest.approx(lm.score("See you tomorrow"))


def test_rescoring_does_not_judge_typography(model_path, tmp_path, output):
    rows = [{"id": text, "hypotheses": [text]} for text in (PLAIN, *TYPESET)]
    (tmp_path / "lists").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    found = [json.loads(line) for line in output("rescore", model_path, tmp_path / "lists").splitlines()]
    assert [row["text"] for row in found] == [PLAIN, *TYPESET]
    assert [row["bits"] for row in found] == pytest.approx([found[0]["bits"]] * 3)


@pytest.mark.parametrize(
    ("training", "text", "plain"),
    [
        ("He said “don’t” – and ‘no’", "\"I can't\" ('see') — so", "“I can’t” (‘see’) – so"),
        ("Er sagt „nein“ und „ja“", 'so "gut"', "so „gut“"),
        ("Il dit\u00a0: « non » et « oui »", "vu\u202f: « bon »", "vu\u00a0: « bon »"),
        ("one–two three—four 你好\u3000吗…", "a–b c—d\u3000e…", "a–b c—d\u3000e…"),
    ],
)
def test_the_plain_form_is_the_training_texts_own(training, text, plain):
    assert trained_on(training).plain(text) == plain


def test_the_texts_that_share_a_plain_form_share_its_probability():
    typography, shares = trained_on("a'b fi"), {}
    for size in range(5):
        for text in map("".join, itertools.product("fiﬁ'’\u00ad \u00a0", repeat=size)):
            plain, bits = typography.coded(text)
            shares[plain] = shares.get(plain, 0) + 2**-bits
    assert 0.99 < shares["fi"] <= max(shares.values()) <= 1
    assert typography.coded("a’b " * 100)[1] < 30


def test_repeating_nonsense_does_not_make_it_good(model, model_path):
    def by_line(text, **options):
        return sum(row.bits for row in model.score(text, by_line=True, **options)) / len(text.split())

    once, often = "xq zvk", " ".join(["xq zvk"] * 10)
    assert by_line(often) > 0.7 * by_line(once) > by_line(often, cache=True)
    for perplexity in (kenlm.Model(model_path).perplexity, lambda text: model.score_document(text).perplexity):
        assert math.log2(perplexity(often)) == pytest.approx(by_line(often), rel=0.1)


def test_without_the_cache_the_probabilities_still_add_up_to_one():
    network = tiny_network().without_cache
    context = context_after(network)
    assert not list(context.named("recent"))
    assert sum(slow_base_weight(network, context, token) for token in ALL_TOKENS) == pytest.approx(1, abs=1e-4)
    *_, bits = token_bits(network, [*HISTORY, " bba"])
    assert 2**-bits == pytest.approx(slow_base_weight(network, context, " bba"), rel=1e-3)


def test_records_come_back_as_they_were_with_their_scores(model, model_path, tmp_path, output):
    lines = ['{"n": 1.10, "text": "See you.\\nThe cat"}', "", '{"text":null} ', '{"text": "é", "perplexity": 3}']
    (tmp_path / "a.jsonl").write_text("\r\n".join(lines), "utf-8-sig")
    first, empty, taken = output("score", model_path, tmp_path / "a.jsonl", "--documents", "text").splitlines()
    bits = sum(row.bits for row in model.score("See you.\nThe cat\n", cache=False))
    assert first.startswith(lines[0][:-1])
    assert json.loads(first)["bits_per_char"] == pytest.approx(bits / 17, abs=1e-3)
    assert json.loads(first)["perplexity"] == pytest.approx(2 ** (bits / 6), rel=1e-3)
    assert json.loads(empty) == {"text": None, "bits_per_char": None, "perplexity": None}
    assert list(json.loads(taken)) == ["text", "perplexity", "bits_per_char_2", "perplexity_2"]


@pytest.mark.parametrize("line", ['{"body": "a"}', '{"text": 3}', '["text"]', '{"text": "a"'])
def test_a_faulty_record_is_named(model_path, tmp_path, capsys, line):
    (tmp_path / "a.jsonl").write_text('{"text": "See you"}\n' + line, "utf-8")
    assert run(["score", str(model_path), str(tmp_path / "a.jsonl"), "--documents", "text"]) == 2
    assert "a.jsonl, line 2" in capsys.readouterr().err


def test_entropy_is_that_of_the_listed_words_and_the_tail():
    network = tiny_network()
    context = context_after(network, ["ab", " bba", " a"])
    listed = [context.known_share(token) for token in ALL_TOKENS if token[0] == " " and context.known_share(token)]
    total = sum(slow_base_weight(network, context, token) for token in ALL_TOKENS if token[0] == " ")
    rare = [count for token, count in network.vocabulary.counts.items() if token not in network.vocabulary.lexicon]
    shares = listed + [(total - sum(listed)) * count / sum(rare) for count in rare]
    expected = -sum(share / total * math.log2(share / total) for share in shares)
    assert score_words(network, ["ab", "bba", "a", "b"], True)[-1].entropy == pytest.approx(expected, abs=1e-3)


def test_a_table_gets_more_columns_on_request(model, model_path, tmp_path, output):
    (tmp_path / "a.tsv").write_text("word\nSee\nyou\ntomorrow,\nAnna!\n", "utf-8")
    printed = output(
        "score", model_path, "--table", tmp_path / "a.tsv", "--add", "punctuation_bits", "--add", "entropy"
    )
    header, *rows = (line.split("\t") for line in printed.splitlines())
    marks = [row.bits for row in model.score("See you tomorrow, Anna!") if row.word in ",!"]
    assert header == ["word", "bits", "unigram_bits", "seen", "punctuation_bits", "entropy"]
    assert [float(row[4]) for row in rows] == pytest.approx([0, 0, *marks], abs=1e-3)
    assert float(rows[1][5]) < 1 < float(rows[3][5])
    assert wholeword.load(model_path).score_words(["See"])[0].entropy is None
