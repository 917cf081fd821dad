"""What an app asks of a session: learning, blocked words, slips, next characters and threads."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

import wholeword
from tests.tiny import filled
from wholeword.keyboard.slips import near_prefixes
from wholeword.text.case import fold
from wholeword.text.tokenizer import is_word, units_of


def words(suggestions):
    return [suggestion.word for suggestion in suggestions]


def type_in(session, text):
    for end in range(len(text) + 1):
        session.predict(text[:end], 1)


def test_a_name_typed_once_is_offered_in_another_text_and_long_after(short_memory_model, text):
    session = short_memory_model.session()
    assert "Quixley" not in words(session.predict("See you tomorrow, Qu"))
    type_in(session, "I met Quixley.")
    assert session.predict("See you tomorrow, Qu")[0].word == "Quixley"
    assert "Quixley" in words(session.predict("I met Quixley.\n" + text + "See you tomorrow, Qu"))
    assert "Quixley" not in words(short_memory_model.session().predict("See you tomorrow, Qu"))


def test_sessions_on_many_threads_answer_as_they_do_alone(model, model_path, unseen_text):
    def answers(model, line):
        session = model.session()
        return [session.predict(line[:end]) for end in range(0, len(line), 3)]

    lines, shared = unseen_text.splitlines()[:8], wholeword.load(model_path)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda line: answers(shared, line), lines)) == [answers(model, line) for line in lines]


@pytest.mark.parametrize("typed", ["See you ", "See you t", "SEE YOU TOMORROW", "Blorp and Bl", "The lameta"])
@pytest.mark.parametrize("fuzzy", [False, True])
def test_blocked_words_give_way_to_others(model, typed, fuzzy):
    blocked = [word.swapcase() for word in words(filled(model, typed, 5, fuzzy=fuzzy))]
    offered = words(filled(model, typed, 5, blocked, fuzzy))
    assert len(offered) == 5
    offered += words(model.predict(typed, 5, blocked=blocked, fuzzy=fuzzy))
    assert not {*map(fold, offered)} & {*map(fold, blocked)}


def test_blocked_words_are_not_generated_nor_offered_once_learned(model):
    def generated(**options):
        return {fold(unit.strip()) for unit in units_of(model.generate(words=150, seed=0, **options))}

    assert {"the", "žofie"} <= generated()
    assert not {"the", "žofie"} & generated(blocked=["THE", "Z\u030cofie"])
    session = model.session(blocked=["quixley"])
    session.learn("Quixley")
    assert "Quixley" not in words(session.predict("Quix"))


def test_a_blocked_phrase_blocks_its_last_word_there_alone(model):
    assert "tomorrow" not in words(model.predict("See you t", blocked=["you tomorrow"]))
    assert "tomorrow" in words(model.predict("See t", blocked=["you tomorrow"]))


@pytest.mark.parametrize(
    ("blocked", "written", "typed"),
    [("andouille", "l'andouille", "l'and"), ("Kemal", "Kemal’e", "Kem"), ("straße", "d'STRASSE's", "d'STR")],
)
def test_a_blocked_word_stays_blocked_beside_an_apostrophe(model, blocked, written, typed):
    def offered(**options):
        session = model.session(**options)
        session.learn(written)
        return [*map(fold, words(session.predict(typed)))]

    assert fold(written) in offered()
    assert fold(written) not in offered(blocked=[blocked])


def test_blocking_a_name_leaves_the_contraction(model):
    assert "don't" in words(model.predict("I do", blocked=["Don"]))


@pytest.mark.parametrize(
    "content",
    [
        "darn\tmild\nheck\n",
        "darn,mild\nheck,\n",
        "darn;3\nheck;1,5\n",
        "darn 120\nheck 7\n",
        "1,darn\n2,heck\n",
        "My list\nseverity,Word\nmild,darn\nmild,heck\n",
        '"darn","mild, really"\n"heck","mild"\n',
        "darn  # mild\nheck\n",
    ],
)
def test_a_block_list_may_have_more_columns(tmp_path, content):
    (tmp_path / "list").write_text(content, "utf-8")
    is_blocked = wholeword.Blocklist(tmp_path / "list").after("")
    assert [word for word in ("darn", "heck", "mild", "word", "list") if is_blocked(word)] == ["darn", "heck"]


def test_a_block_list_that_may_be_read_in_two_ways_is_refused(tmp_path):
    (tmp_path / "list").write_text("blast\ndarn, heck\n", "utf-8")
    with pytest.raises(wholeword.WholewordError, match="line 2 may be several words"):
        wholeword.Blocklist(tmp_path / "list")


def test_known_only_offers_no_invented_word(model, text):
    known = {fold(unit.strip()) for unit in units_of(text) if is_word(unit)}
    assert not {*map(fold, words(model.predict("near the zo")))} & known
    assert model.predict("near the zo", known_only=True) == []
    offered = words(model.predict("near the b", 8, known_only=True))
    assert len(offered) == 8
    assert {*map(fold, offered)} <= known


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("I don't like walking in teh", "the"),
        ("See you tomorow", "tomorrow"),
        ("See you tommo", "tomorrow"),
        ("See you tomorrow, Zof", "Žofie"),
        ("I don't like walking in the theat", "théâtre"),
    ],
)
def test_fuzzy_finds_the_word_behind_a_slip(model, typed, meant):
    assert meant in words(model.predict(typed, fuzzy=True))
    assert meant not in words(model.predict(typed))


@given(st.lists(st.text("abc", min_size=1, max_size=5), min_size=1), st.text("abc", min_size=3, max_size=4))
def test_the_walk_reaches_the_words_that_start_one_slip_away(known, typed):
    found = tuple(near_prefixes(sorted(set(known)), "abc", "", typed))
    for word in known:
        assert word.startswith(found) == any(OSA.distance(word[:end], typed) <= 1 for end in range(len(word) + 1))


@pytest.mark.parametrize("typed", ["", "See ", "See you tom", "They haven'", "See you.", "好", "a" * 30, "zo \n"])
def test_next_characters_add_up_to_one(model, typed):
    probabilities = model.session().next_characters(typed)
    assert sum(probabilities.values()) == pytest.approx(1)
    assert list(probabilities.values()) == sorted(probabilities.values(), reverse=True)


def test_next_characters_agree_with_score(model, unseen_text):
    text, session = "".join(unseen_text.splitlines(keepends=True)[:5]), model.session(learning=False)
    by_character = -sum(math.log2(session.next_characters(text[:end])[text[end]]) for end in range(len(text)))
    assert by_character == pytest.approx(sum(row.bits for row in model.score(text)), rel=0.01)


def test_log_prob_agrees_with_score(model):
    bits = sum(row.bits for row in model.score("See you tomorrow, Quixley")[2:])
    assert model.session().log_prob("See you", " tomorrow, Quixley") == pytest.approx(-bits * math.log(2), rel=1e-4)
