"""Corpus scores against reference translations, by sacrebleu."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest, Result

from translation_pipeline import languages

_UNSPACED_SCRIPTS = frozenset({"Thai", "Laoo", "Khmr", "Mymr", "Tibt"})


@dataclass(frozen=True, slots=True)
class Score:
    """One system by one metric."""

    system: str
    metric: str  # chrF or BLEU
    value: float
    signature: str
    p_value: float | None  # of the paired bootstrap against the first system


def score(references: Sequence[str], systems: Mapping[str, Sequence[str]], target_lang: str) -> list[Score]:
    """chrF and BLEU of each system, in order. Raises ValueError unless each has one text for each reference."""
    if not references:
        raise ValueError("there are no references to score against")
    for system, texts in systems.items():
        if len(texts) != len(references):
            raise ValueError(f"{system} has {len(texts)} texts for {len(references)} references")
    metrics: dict[str, Metric] = {
        "chrF": CHRF(references=[references]),
        "BLEU": BLEU(tokenize=_tokenizer(target_lang), references=[references]),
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
    first = next(iter(systems.values()))
    return [
        Score(system, name, float(result.score), str(signature), _p_value(result, list(texts) == list(first)))
        for (system, texts), result in zip(systems.items(), results, strict=True)
    ]


def _p_value(result: Result, equals_first: bool) -> float | None:
    if result.p_value is None:
        return None
    # sacrebleu counts resamples that differ by more than the systems do, so it calls equal systems different.
    return 1.0 if equals_first else float(result.p_value)


def _tokenizer(code: str) -> str:
    script = languages.script(code)
    if script == "Jpan":
        return "ja-mecab"
    if script in ("Hans", "Hant"):
        return "zh"
    if script == "Kore":
        return "ko-mecab" if find_spec("mecab_ko") else "char"
    return "char" if script in _UNSPACED_SCRIPTS else "13a"
