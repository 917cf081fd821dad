import pytest

import wholeword


def from_list(vocabulary):
    def predict(text, k):
        typed = text.replace("\n", " ").split(" ")[-1].lower()
        return [word for word in vocabulary if word.startswith(typed)][:k]

    return predict


def test_measures_by_hand():
    # the: first at once. Then: offered at once, and first after "t", since "the" was passed over.
    # they: offered after "t", first after "the". zoo: never.
    result = wholeword.measure(from_list(["the", "then", "a", "this", "they"]), "the Then they, zoo\n")
    assert result["words"] == 4
    assert result["reveal"] == pytest.approx((0 + 1 + 3 + 3) / 14)
    assert (result["top1"], result["top3"]) == (1 / 4, 2 / 4)
    keys = 1 + 1 + (1 + 1) + len(", zoo\n")
    assert result["keystroke_savings"] == pytest.approx(1 - keys / 19)


def test_an_unknown_word_token_earns_nothing():
    result = wholeword.measure(lambda text, k: ["<unk>"], "some rare words")
    assert (result["reveal"], result["top3"], result["keystroke_savings"]) == (1, 0, 0)


def test_max_words_bounds_the_characters_too():
    predict = from_list(["the"])
    assert wholeword.measure(predict, "the the zoo zoo", max_words=2) == wholeword.measure(predict, "the the ")


def test_batched_evaluation_matches_calling_predict(model, unseen_text):
    text = unseen_text[:330] + ' "The (cat) ' + "ta" * 17 + "ville 你好\n"
    fast, slow = model.evaluate(text), wholeword.measure(model.session(learning=False).predict, text)
    assert {name: fast[name] for name in slow} == pytest.approx(slow)


def test_evaluate(model, unseen_text):
    result = model.evaluate(unseen_text, max_words=60)
    seen, unseen = result["seen"], result["unseen"]
    assert result["chars"] == len(unseen_text)
    assert result["bits_per_char"] == pytest.approx(sum(r.bits for r in model.score(unseen_text)) / len(unseen_text))
    assert seen["words"] + unseen["words"] == result["words"] == 60
    assert seen["reveal"] < result["reveal"] < unseen["reveal"]
    assert seen["bits_per_char"] < unseen["bits_per_char"]
