"""What joins a text in training: word lists, a pretrained model, and a model to start from."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from wholeword.io.atomic import Access
from wholeword.model import Model
from wholeword.training import attaching
from wholeword.training.corpus import Corpus, Document, load_corpus, validation_passages
from wholeword.training.origins import Adaptation, Scratch, with_words
from wholeword.training.word_lists import WordLists, has_text, kept_words


class Knowledge:
    def __init__(self, lists: WordLists, pretrained: str | None, base: Model | None) -> None:
        self._lists, self._is_named, self._base = lists, pretrained is not None, base
        self.pretrained = attaching.chosen(pretrained, base.network.pretrained if base else None)
        self.listed = lists.frequencies(base.network.vocabulary.listed if base else None)
        self.credits = list(dict.fromkeys([*(base.record.get("word_lists", []) if base else []), *lists.credits]))

    def drawn_corpus(self, seed: int) -> Corpus:
        lists = self._lists or WordLists(general=attaching.words_of(self.pretrained))
        return load_corpus([[lists.drawn_text(seed)]], None, lists.seen)

    def origin(self, corpus: Corpus) -> Scratch:
        """A model that had no text hands on its lists, and has nothing else to keep."""
        base = self._base
        language = self._lists.language or (base.network.vocabulary.language if base else "")
        given: dict[str, Any] = {
            "listed": self.listed,
            "seen": self._lists.seen,
            "language": language,
            "compounds": self._lists.compounds,
        }
        if base and has_text(base):
            (adaptation := Adaptation(base.network, **given)).check_fits(corpus)
            return adaptation
        if base and self.pretrained:
            self.pretrained = attaching.unfitted(self.pretrained)
        return replace(Scratch(**given), seen=self._lists.seen | dict.fromkeys(kept_words(base)))

    def added_to(self, base: Model, valid_documents: Iterable[Document] | None, sources: tuple[Access, ...]) -> Model:
        """With no text there is no training."""
        network, record = (
            with_words(base.network, self._lists.seen, self._lists.compounds, self.listed),
            dict(base.record),
        )
        pretrained, record["word_lists"] = self.pretrained, self.credits
        if pretrained and self._is_named:
            passages = validation_passages(valid_documents, network.vocabulary.tokenizer) if valid_documents else []
            pretrained, record["valid_bits_per_char"] = attaching.fitted(pretrained, network, passages, math.inf)
        return Model(replace(network, pretrained=pretrained), record, sources=sources)
