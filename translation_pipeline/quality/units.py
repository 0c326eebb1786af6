"""Measures that a translator has converted between imperial and metric units."""

import re

_METRIC = re.compile(
    r"met(?:er|re)|\b[kcm]?m\b|\dk?m|kilo|kg|gram|lit(?:er|re)|[°º]|grad\b|celsius|メートル|キロ|センチ|ミリ|グラム|リットル|[度℃]"
)
_FACTORS = {
    r"\bmiles?\b|mph|meilen?\b|マイル": (1.609, 1609),
    r"\byards?\b|ヤード": (0.9144,),
    r"\bf(?:ee|oo)t\b|\bft\b|\bfuß|フィート": (0.3048, 30.48),
    r"\binch|\bzoll\b|インチ": (2.54, 25.4),
    r"\bpounds?\b|\blbs?\b|\bpfund\b|ポンド": (0.4536, 453.6),
    r"\bounces?\b|\boz\b|オンス": (28.35,),
    r"\bgallon|ガロン": (3.785,),
    r"degree|fahrenheit|°f|華氏": (5 / 9,),
}
_UNITS = [(re.compile(unit), factors) for unit, factors in _FACTORS.items()]
_ROUNDING = 0.1


def converted(imperial_text: str, imperial: set[float], metric_text: str, metric: set[float]) -> set[float]:
    """The values of both texts that are one measure in two systems of units."""
    if not _METRIC.search(metric_text.lower()) or len(imperial) * len(metric) > 2500:
        return set()
    lowered = imperial_text.lower()
    factors = [factor for unit, its_factors in _UNITS if unit.search(lowered) for factor in its_factors]
    expected = [(value, value * factor) for value in imperial for factor in factors]
    if 5 / 9 in factors:
        expected += [(value, (value - 32) * 5 / 9) for value in imperial]
    return {
        side
        for value, exact in expected
        for written in metric
        if abs(written - exact) <= _ROUNDING * exact
        for side in (value, written)
    }
