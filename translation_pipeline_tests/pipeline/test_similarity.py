"""How sentences are matched, with vectors that the test chooses."""

import asyncio

import numpy as np
import pytest

from translation_pipeline.pipeline.scorers.similarity import Limits, Similarity
from translation_pipeline.prompts.exchange import Reply

TRAIN, TRAIN_JA = "The train left the station at noon.", "列車は正午に駅を出発しました。"
FREE, FREE_JA = "It was raining cats and dogs outside.", "外は土砂降りの大雨になっていました。"


def score(source, translation, vectors):
    """A text without a vector of its own has that of the first sentence."""

    async def ask(request, urgent):
        asked.extend(request.to_embed)
        return Reply("", vectors=np.array([vectors.get(text, (1, 0, 0)) for text in request.to_embed], np.float32))

    asked = []
    return asyncio.run(Similarity(ask, "en", "ja").score(source, translation, False)), asked


@pytest.mark.parametrize(("is_mutual", "passes"), [(True, True), (False, False)])
def test_a_weak_match_passes_only_if_each_sentence_is_the_others_best(is_mutual, passes):
    weak = Limits().sentence - 0.08
    to_train = 0 if is_mutual else weak + 0.2
    vectors = {FREE: (0, 1, 0), FREE_JA: (to_train, weak, (1 - to_train**2 - weak**2) ** 0.5)}

    found, _ = score(f"{TRAIN} {FREE}", TRAIN_JA + FREE_JA, vectors)

    assert (found.value >= 0.5) == passes
    assert passes or found.weakness == f'the translation lacks "{FREE}"'


@pytest.mark.parametrize("sentence", ["「すぐ戻ります。」と彼は言った。", "「本当ですか？」って聞かれた。"])
def test_a_quotation_stays_with_the_verb_that_follows_it(sentence):
    _, asked = score(f"{TRAIN} {FREE}", TRAIN_JA + sentence, {})

    assert {text for text in asked if not text.isascii()} == {TRAIN_JA + sentence, TRAIN_JA, sentence}
