"""Words as each language writes them, in a model of a few sentences."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholeword
from benchmarks.keyboard.typist import keys_for, states
from tests.text.test_tokenizer import ANY_TEXT
from wholeword.ctc import build_ctcdecoder
from wholeword.inference.state import advance, next_context, start_state
from wholeword.keyboard.challenge import Challenger
from wholeword.text.case import Case

TEXTS = {
    "joined": "La instal·lació és bona.\nהוא גר בארה״ב או ארה״ב היום.\n"
    "من می\u200cخواهم بروم.\nමම ශ්\u200dරීලංකා යමි.\n"
    "Well done 👍🏽\nWe love 🇨🇿\nOur family 👨\u200d👩\u200d👧\n",
    "fr": "Une entreprise grandit.\nIl voit l'usine et l'école.\nNous aimons l'hôpital.\nElle parle d'abord.\n",
    "en": "I want to go home.\n"
    "I want to get good food.\nSo I don't know my mother-in-law.\nWrite to anna.b@example.org now.\n"
    "Yesterday it is in the garden.\nThey use an iPhone in the NHS.\n",
    "de": "Wir fahren nach Hamburg.\nEr kommt schließlich an.\nDie Straße ist lang.\n",
    "tr": "Bunun için geldim.\nAnkara'da ılık bir gün.\nBen İzmir ve ışık istiyorum.\nİstanbul'da kalıyorum.\n",
    "el": "Το λογισμικό είναι καλό.\nΟ δρόμος στην Ελλάδα.\n",
    "ko": "나는 데비안 좋아요.\n우리는 닭갈비 먹어요.\n그는 과일 사요.\n",
    "zh": "今天的天气非常好所以我们一起去公园散步。\n我喜欢学习中文。\n",
    "th": "ฉันไม่ชอบกินข้าวเช้า\nวันนี้อากาศดีมาก\n",
    "lo": "ຂ້ອຍ ຮັກ ປະເທດ ລາວ\nສະບາຍດີ ຕອນເຊົ້າ\n",
}


@cache
def model_of(name):
    return wholeword.train(texts=TEXTS[name] * 8, epochs=8, device="cpu")


def offered(name, text, k=3):
    """The texts that taking each suggestion makes."""
    session = model_of(name).session(learning=False)
    return [text.removesuffix(session.word_so_far(text)) + own.word for own in session.predict(text, k)]


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("joined", "La inst", "La instal·lació"),
        ("joined", "La instal·", "La instal·lació"),
        ("joined", "או אר", "או ארה״ב"),
        ("joined", "من می\u200c", "من می\u200cخواهم"),
        ("joined", "මම ශ", "මම ශ්\u200dරීලංකා"),
        ("joined", "Well done ", "Well done 👍🏽"),
        ("joined", "We love ", "We love 🇨🇿"),
        ("fr", "Il voit l'entr", "Il voit l'entreprise"),
        ("fr", "Il parle d’entr", "Il parle d’entreprise"),
        ("fr", "IL VOIT L'ENTR", "IL VOIT L'ENTREPRISE"),
        ("fr", "Un hôp", "Un hôpital"),
        ("tr", "Ben İzmir'", "Ben İzmir'da"),
        ("tr", "Ben Ank", "Ben Ankara"),
        ("en", "my moth", "my mother-in-law"),
        ("en", "my mother-i", "my mother-in-law"),
        ("en", "Write to an", "Write to anna.b@example.org"),
        ("en", "Ask bo@zorb.example or bo", "Ask bo@zorb.example or bo@zorb.example"),
        ("tr", "İÇ", "İÇİN"),
        ("tr", "BU IL", "BU ILIK"),
        ("tr", "Ben izm", "Ben İzmir"),
        ("de", "SCHLIESS", "SCHLIESSLICH"),
        ("de", "DIE STRAS", "DIE STRASSE"),
        ("el", "ΛΟΓΙΣ", "ΛΟΓΙΣΜΙΚΟ"),
        ("el", "ΣΤΗΝ ΕΛΛΑΔ", "ΣΤΗΝ ΕΛΛΑΔΑ"),
        ("el", "Ο δρό", "Ο δρόμος"),
        ("de", "nach ham", "nach Hamburg"),
        ("en", "So i", "So I"),
        ("en", "So I dont", "So I don't"),
        ("en", "an iph", "an iPhone"),
        ("en", "the nh", "the NHS"),
        ("en", "it is yest", "it is yesterday"),
        ("zh", "我喜", "我喜欢学习中文。"),
        ("lo", "ຂ້ອຍ ຮັກ ", "ຂ້ອຍ ຮັກ ປະເທດ"),
    ],
)
def test_the_word_is_offered(name, typed, expected):
    assert expected in offered(name, typed)


def test_a_thai_consonant_may_still_get_its_mark():
    assert [text for text in offered("th", "ฉันไม") if text.startswith("ฉันไม่ชอบ")]


@pytest.mark.parametrize("line", ["나는 데비안", "우리는 닭갈비", "그는 과일"])
def test_a_korean_word_is_offered_at_every_key(line):
    shown = [state for at in range(line.index(" ") + 1, len(line)) for state in states(line, at)][1:]
    if "데" in line:
        assert [state[3:] for state in shown] == ["ㄷ", "데", "뎁", "데비", "데빙", "데비아"]
    assert [offered("ko", state)[0] for state in shown] == [line] * len(shown)


@pytest.mark.parametrize("typed", ["I WANT TO G", "I WANT TO ", "So\nGOOD F"])
def test_with_caps_lock_on_all_is_capitals(typed):
    assert all(text[len(typed) - 1 :].isupper() for text in offered("en", typed, 5))


def test_an_abbreviation_is_no_caps_lock():
    assert "in the NHS I want" in offered("en", "in the NHS I w")


def test_a_joined_word_or_an_emoji_is_one_row_but_not_in_an_old_file():
    text = "instal·lació ארה״ב 👍🏽 🇨🇿 👨\u200d👩\u200d👧"
    assert [row.word for row in model_of("joined").score(text)] == text.split()
    assert len(wholeword.load(Path(__file__).parents[1] / "data" / "format-2.ww").score(text)) == 15


def test_the_file_has_the_rules_and_the_compounds(tmp_path):
    model_of("en").save(tmp_path / "m.ww")
    loaded = wholeword.load(tmp_path / "m.ww")
    assert loaded.network.vocabulary.tokenizer == model_of("en").network.vocabulary.tokenizer
    for typed in ("my moth", "it is yest"):
        assert loaded.predict(typed) == model_of("en").predict(typed)


def test_a_persons_compound_is_offered_unless_a_part_is_blocked():
    session = model_of("en").session()
    session.learn("Ask Jean-Luc today")
    assert "Jean-Luc" in [own.word for own in session.predict("So Je")]
    session.block("luc")
    assert "Jean-Luc" not in [own.word for own in session.predict("So Je")]


def test_the_pipe_only_appends():
    def rests(name, text):
        return Challenger(model_of(name).session(learning=False), False).reply("predict\t" + text).split("\t")[::2]

    assert "burg" in rests("de", "nach ham")
    assert "t" not in rests("en", "So I dont")
    assert "안" not in rests("ko", "나는 뎁")


@given(ANY_TEXT)
def test_probabilities_add_up_to_one_after_any_text(text):
    network = model_of("joined").network
    context = next_context(network, advance(network, start_state(network), network.vocabulary.tokenizer.tokenize(text)))
    assert np.exp(context.log_terms("", [])).sum() == pytest.approx(1, abs=1e-4)
    assert sum(model_of("joined").session(learning=False).next_characters(text).values()) == pytest.approx(1)
    assert np.isfinite([row.bits for row in model_of("joined").score(text)]).all()
    assert all(row.bits < 1e4 * len(row.word) for row in model_of("joined").score(text))


@given(st.lists(st.text("aAßsς'", min_size=1, max_size=4), min_size=1), st.text("aAS", min_size=1, max_size=3))
def test_the_walk_finds_each_word_that_is_typed_in_another_case(words, typed):
    found = tuple(Case(characters="aAßsς").variants(sorted(set(words)), "", typed))
    for word in words:
        if word.upper().startswith(typed):
            assert word.startswith(found)
        if word.startswith(found):
            assert word.replace("'", "").upper().startswith(typed.upper())


def decoded(name, text, labels, rivals):
    """Each letter is at 0.45, against 0.55 for a rival."""
    labels = ["", *labels]
    probs = np.full((2 * len(text), len(labels)), 1e-6)
    probs[1::2, 0] = 1
    for at, (letter, rival) in enumerate(zip(text, rivals, strict=True)):
        probs[2 * at, labels.index(rival)] += 0.55
        probs[2 * at, labels.index(letter)] += 0.45
    return build_ctcdecoder(labels, model_of(name)).decode(np.log(probs / probs.sum(1, keepdims=True)), beam_width=10)


def test_with_no_space_among_the_labels_the_model_guides_every_letter():
    text = TEXTS["zh"].split("。")[0]
    assert decoded("zh", text, sorted(set(TEXTS["zh"]) - set("。\n")), text[7:] + text[:7]) == text


@pytest.mark.parametrize(
    ("name", "text", "rivals"),
    [
        ("tr", "BUNUN İÇİN GELDİM", "BUNUN IÇIN GELDIM"),
        ("de", "ER KOMMT SCHLIESSLICH AN", "ER KOMMT SCHLIESTLICH AN"),
        ("el", "ΤΟ ΛΟΓΙΣΜΙΚΟ ΕΙΝΑΙ", "ΤΟ ΛΟΓΗΣΜΙΚΑ ΕΙΝΑΙ"),
    ],
)
def test_capital_labels_find_the_trained_words(name, text, rivals):
    labels = {*text, *rivals, *filter(str.isalpha, model_of(name).network.vocabulary.case.upper(TEXTS[name]))}
    assert decoded(name, text, sorted(labels), rivals) == text


def test_the_typist_counts_keys():
    assert keys_for("데비안 ab", lambda _: ("", [])) == 10
    assert keys_for("데비안 ab", lambda typed: (typed, ["데비안", "데"] * (typed == "뎁"))) == 6
    assert keys_for("abc 东西南", lambda typed: ("", ["ab", "东西"])) == 6
