from functools import cache

import pytest
from hypothesis import given

import wholeword
from tests.text.test_tokenizer import ANY_TEXT

TEXTS = {
    "en": 'She said "see you tomorrow" to the well-known cat (in part), 5% of it.\n'
    "Ok 😀 see you! They walked - so later.\n",
    "fr": "Il dit « bonjour » : 5 % de plus ! Oui, vraiment ?\n",
    "de": "Er sagt „hallo“ und geht.\n",
}


@cache
def session_of(name):
    return wholeword.train(texts=TEXTS[name] * 30, epochs=4, device="cpu").session(watching=False)


@pytest.mark.parametrize(
    ("text", "suggestion", "expected"),
    [
        ("see you tom▮", "tomorrow", "see you tomorrow ▮"),
        ("see you tomor▮ow", "tomorrow", "see you tomorrow ▮"),
        ("see you tom▮orrow, cat", "tomorrow", "see you tomorrow▮, cat"),
        ("They wal▮ked so", "walking", "They walking ▮so"),
        ("see ▮cat", "the", "see the ▮cat"),
        ("see th▮cat", "the", "see the ▮cat"),
        ("see tomorro▮so", "tomorrow", "see tomorrow ▮so"),
        ("see tom▮Quixley", "tomorrow", "see tomorrow ▮Quixley"),
        ("to th▮I", "the", "to the ▮I"),
        ("se▮2 cats", "see", "see ▮2 cats"),
        ("see y▮ou tomorrow, cat", "you tomorrow", "see you tomorrow▮, cat"),
        ("see ▮ cat", "the", "see the ▮cat"),
        ("see ▮\ncat", "the", "see the ▮\ncat"),
        ('She said "▮', "see", 'She said "see ▮'),
        ('She said "▮"', "see", 'She said "see▮"'),
        ('"see you"▮', "to", '"see you" to ▮'),
        ("cat (▮", "in", "cat (in ▮"),
        ("Ok 😀▮", "see", "Ok 😀 see ▮"),
        ("Ok 🎉▮", "see", "Ok 🎉 see ▮"),
        ("in part),▮", "see", "in part), see ▮"),
        ("the well-▮", "known", "the well-known ▮"),
        ("and/▮", "or", "and/or ▮"),
        ("the cafe\u0301▮", "cafe\u0301s", "the cafe\u0301s ▮"),
        ("see y▮", "you tomorrow.", "see you tomorrow. ▮"),
        ("我喜▮。", "欢学习", "我喜欢学习▮。"),
        ("ฉันไม▮", "ม่ชอบ", "ฉันไม่ชอบ▮"),
    ],
)
def test_the_edit(text, suggestion, expected):
    before, after = text.split("▮")
    assert "▮".join(session_of("en").accept(before, after, suggestion).apply(before, after)) == expected


@pytest.mark.parametrize(
    ("name", "before", "joined", "spaced"),
    [
        ("en", "She ", " \n,.!%'’)”", '"(a😀'),
        ("en", 'She said "see ', '"', ""),
        ("fr", "Il dit « ", ",.'", "»:%!?"),
        ("de", "Er sagt „", "“", "„"),
    ],
)
def test_what_takes_the_place_of_the_space(name, before, joined, spaced):
    joins = session_of(name).accept(before, "", "a").joins
    assert [sign for sign in joined + spaced if sign in joins] == list(joined)


def test_french_has_a_space_inside_its_quotes():
    assert session_of("fr").accept("Il dit «", "", "bonjour").text == " bonjour "


@given(ANY_TEXT, ANY_TEXT)
def test_an_edit_fits_any_text(before, after):
    for suggestion in session_of("en").predict(before, 1):
        edit = session_of("en").accept(before, after, suggestion)
        assert before.endswith(edit.left)
        assert after.startswith(edit.right)
        assert edit.text.strip(" ") == suggestion.word
