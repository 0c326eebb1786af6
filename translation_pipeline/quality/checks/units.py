"""A number that was kept while its unit or currency changed."""

from translation_pipeline.finding import Check, Finding
from translation_pipeline.quality.comparison import compared
from translation_pipeline.quality.pair import Pair

CHECK = Check("units", "A unit or currency differs from the source's.")


def check(pair: Pair) -> Finding | None:
    for old, new in compared(pair).other_units:
        before, after = (f"{one.written[:20]} {min(one.units).name}" for one in (old, new))
        return CHECK.finding(f"{before} became {after}", lost=[old.written], added=[new.written])
    return None
