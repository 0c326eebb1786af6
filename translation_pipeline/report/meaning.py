"""One verdict on the corpus: how many of its `ok` rows are bad, going by the samples that were read for meaning."""

from collections.abc import Collection, Iterator

from pydantic import BaseModel, computed_field

from translation_pipeline.corpus.corrections import Corrections
from translation_pipeline.corpus.output.scores import score_columns
from translation_pipeline.corpus.output.shards import Footer
from translation_pipeline.intervals import Interval, wilson_interval
from translation_pipeline.settings import Settings
from translation_pipeline.units import counted

_READERS = {"score": "the score", "judge": "the judge", "review": "a reviewer"}


class Reading(BaseModel):
    """What one reader found in the rows that nothing else objects to."""

    reader: str
    rows: int
    bad: int  # of those; they are flagged or mended by now
    unread: int  # `ok` rows
    share: Interval  # of bad rows among the `ok` ones

    def __str__(self) -> str:
        reader, share = _READERS[self.reader], self.share
        if not self.unread:
            return f"Every ok row was read by {reader}, with {self.bad:,} of {counted(self.rows, 'row')} found bad."
        return (
            f"An estimated {share.value:.1%} of the ok rows are bad (95% interval: {share.low:.1%} to "
            f"{share.high:.1%}): in a random sample, {reader} found {self.bad:,} of {counted(self.rows, 'row')} bad."
        )


class Meaning(BaseModel):
    readings: list[Reading] = []  # the worst first, and it decides
    limit: float

    @computed_field  # type: ignore[prop-decorator]
    @property
    def is_unfit(self) -> bool:
        return bool(self.readings) and self.readings[0].share.low > self.limit

    @computed_field  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str:
        if not self.readings:
            return "Meaning was not checked: no score, judge or reviewer has read a sample of the ok rows."
        worst, *others = map(str, self.readings)
        unfit = f"That is clearly above max_flagged_share ({self.limit:g}), so the data is not fit to train on."
        return " ".join([worst, *[unfit] * self.is_unfit, *others])


def meaning_of(footers: Collection[Footer], settings: Settings, corrections: Corrections) -> Meaning:
    ok = sum(one.rows.ok for one in footers)
    readings = []
    for reader, rows, bad, unread in _counts(footers, settings, corrections, ok):
        if rows:
            # What a reader has found is no longer `ok`, so only the unread rows can be bad.
            found, weight = wilson_interval(bad, rows), unread / max(ok, 1)
            share = Interval(found.value * weight, found.low * weight, found.high * weight)
            readings.append(Reading(reader=reader, rows=rows, bad=bad, unread=unread, share=share))
    readings.sort(key=lambda one: (one.share.low, one.share.high), reverse=True)
    return Meaning(readings=readings, limit=settings.max_flagged_share)


def _counts(
    footers: Collection[Footer], settings: Settings, corrections: Corrections, ok: int
) -> Iterator[tuple[str, int, int, int]]:
    for section in score_columns(settings):
        own = getattr(settings, section)
        if getattr(own, "only", "all") == "all":  # the doubted rows are no random sample
            samples = [one.scores[section].sample for one in footers if section in one.scores]
            unread = 0 if own.share == 1 else max(ok - sum(one.ok for one in samples), 0)
            yield section, sum(one.rows for one in samples), sum(one.bad for one in samples), unread
    reviewed = corrections.sample({one.signature for one in footers})
    yield "review", reviewed.rows, reviewed.bad, max(ok - reviewed.ok, 0)
