"""Corpus scores against reference translations, by sacrebleu."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest, Result

from translation_pipeline import languages

# By script. Others have spaces between their words.
_TOKENIZERS = {"Jpan": "ja-mecab", "Hans": "zh", "Hant": "zh", "Kore": "ko-mecab" if find_spec("mecab_ko") else "char"}
_TOKENIZERS |= dict.fromkeys(["Thai", "Laoo", "Khmr", "Mymr", "Tibt"], "char")


@dataclass(frozen=True, slots=True)
class Score:
    """One system by one metric."""

    system: str
    metric: str  # chrF or BLEU
    value: float
    signature: str
    p_value: float | None  # of the paired bootstrap against the first system


def score(references: Sequence[str], systems: Mapping[str, Sequence[str]], target_lang: str) -> list[Score]:
    """chrF and BLEU of each system, in order. Each has one text for each reference."""
    metrics: dict[str, Metric] = {
        "chrF": CHRF(references=[references]),
        "BLEU": BLEU(tokenize=_TOKENIZERS.get(languages.script(target_lang), "13a"), references=[references]),
    }
    by_metric = [_scores(name, metric, systems) for name, metric in metrics.items()]
    return [one for of_system in zip(*by_metric, strict=True) for one in of_system]


def chrf_by_row(text: str, reference: str) -> float:
    return float(CHRF().sentence_score(text, [reference]).score)


def _scores(name: str, metric: Metric, systems: Mapping[str, Sequence[str]]) -> list[Score]:
    if len(systems) < 2:
        return [
            Score(system, name, metric.corpus_score(texts, None).score, str(metric.get_signature()), None)
            for system, texts in systems.items()
        ]
    signatures, table = PairedTest(list(systems.items()), {name: metric}, references=None, test_type="bs")()
    [(column, signature)] = signatures.items()
    results = [result for result in table[column] if isinstance(result, Result)]
    first, *others = map(list, systems.values())
    # sacrebleu counts resamples that differ by more than the systems do, so it calls equal systems different.
    p_values = [None, *(1.0 if texts == first else one.p_value for texts, one in zip(others, results[1:], strict=True))]
    return [
        Score(system, name, float(result.score), str(signature), p_value)
        for system, result, p_value in zip(systems, results, p_values, strict=True)
    ]
