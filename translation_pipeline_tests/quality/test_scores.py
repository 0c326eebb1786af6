import pytest
import sacrebleu

from translation_pipeline.quality.scores import score

REFERENCES = [f"博物館は{number}月に再び開きます。" for number in range(1, 13)]
CLOSE = [text.replace("再び", "また") for text in REFERENCES]
FAR = ["美術館は閉まっています。"] * len(REFERENCES)


def test_one_system_has_sacrebleus_scores_and_no_p_value():
    chrf, bleu = score(REFERENCES, {"draft": CLOSE}, "ja")
    assert (chrf.system, chrf.metric, chrf.p_value, bleu.metric, bleu.p_value) == ("draft", "chrF", None, "BLEU", None)
    assert chrf.value == pytest.approx(sacrebleu.corpus_chrf(CLOSE, [REFERENCES]).score)
    assert bleu.value == pytest.approx(sacrebleu.corpus_bleu(CLOSE, [REFERENCES], tokenize="ja-mecab").score)


def test_later_systems_are_tested_against_the_first():
    scores = score(REFERENCES, {"draft": FAR, "refined": CLOSE, "unchanged": FAR}, "ja")
    p_values = {(one.system, one.metric): one.p_value for one in scores}
    for metric in ("chrF", "BLEU"):
        assert p_values["draft", metric] is None
        assert p_values["refined", metric] < 0.01
        assert p_values["unchanged", metric] == 1
    assert scores[2].value == pytest.approx(sacrebleu.corpus_chrf(CLOSE, [REFERENCES]).score)


@pytest.mark.parametrize(
    ("language", "tokenizer"), [("ja", "ja-mecab"), ("zh-Hant", "zh"), ("th", "char"), ("de", "13a")]
)
def test_bleu_is_tokenized_for_the_language(language, tokenizer):
    assert f"tok:{tokenizer}" in score(REFERENCES, {"draft": CLOSE}, language)[1].signature
