"""Tries two settings on one sample of rows, and says which is the better."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.corpus.sampling import random_rows
from translation_pipeline.errors import SettingsError, ShardError
from translation_pipeline.inspection.compare.measures import Better, Measure, Values, better, measure
from translation_pipeline.inspection.evaluation import ScoredRow, scored_path
from translation_pipeline.inspection.references import References, references_at
from translation_pipeline.inspection.trial import Place, Trial, shard_sizes, try_rows
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.publish.samples import Sample
from translation_pipeline.pipeline.rows.assembly import TranslatedRow
from translation_pipeline.quality.scores import chrf_by_row
from translation_pipeline.settings import Settings
from translation_pipeline.units import counted

log = get_logger(__name__)
_ROWS_SHOWN = 50
_WAY = {"pack", "inline", "row_context", "segment_chars", "context_chars"}


@dataclass(frozen=True)
class Contender:
    name: str  # of its settings file
    settings: Settings


class StageCost(BaseModel):
    model: str
    segments: int
    memory_hits: int  # these cost nothing in this run
    requests: int
    prompt_tokens: int | None  # None where the engine does not count
    generation_tokens: int | None
    startup_seconds: float
    server_seconds: float
    gpu_seconds: float | None  # None where no GPU of ours was held, as behind a `url`


class Side(BaseModel):
    settings: str
    run_id: str
    statuses: dict[str, int]
    stages: dict[str, StageCost]


class DifferingRow(BaseModel):
    shard: str
    row: int
    values: dict[str, tuple[float | None, float | None]]  # by measure
    reference: str | None
    a: list[Sample]  # one for each column
    b: list[Sample]


class Comparison(BaseModel):
    source_lang: str
    target_lang: str
    rows: int
    seed: int
    better: Better
    measures: list[Measure]
    a: Side
    b: Side
    caveats: list[str]
    rows_differing: int
    most_different: list[DifferingRow]
    page: str = ""


def compare(
    a: Contender,
    b: Contender,
    count: int,
    seed: int,
    given: References | None = None,
    column: str | None = None,
    is_fresh: bool = False,
) -> Comparison:
    """All that could refuse is tried before the first server starts."""
    pipelines = Pipeline(a.settings), Pipeline(b.settings)
    path, references = scored_path(a.settings, column), _sample_references(a, b, count, seed, given)
    # Written rows stand however they are packed or shown, so they cannot tell two ways of asking apart.
    trials, uses_output = [], not is_fresh and _way(pipelines[0]) == _way(pipelines[1])
    for letter, one in zip("AB", (a, b), strict=True):
        log.info("Trying %s: %s.", letter, one.name)
        trials.append(try_rows(one.settings, count, seed, uses_output))
    first, second = trials
    places = [place for place, row in first.rows.items() if _is_pair(row, second.rows.get(place))]
    if not places:
        raise ShardError("No row of the sample was translated under both settings.")
    rows = [first.rows[place] for place in places], [second.rows[place] for place in places]

    values = list(_checked_values(pipelines, rows))
    if given:
        sides = zip(rows, (a, b), strict=True)
        chrf = [_chrf(own, [references[place] for place in places], path, one.settings) for own, one in sides]
        values.append(Values("chrF", 100, *chrf))
    measures, differing = measure(values), _differing(rows, values)
    caveats = [one.caveat for one in measures if one.caveat]
    caveats += _caveats(pipelines, trials, len(references) - len(places))
    if given and not any(one.name == "chrF" for one in measures):
        caveats.append("No row of the sample has a reference.")
    samples = _by_place(first), _by_place(second)
    return Comparison(
        source_lang=a.settings.source_lang,
        target_lang=a.settings.target_lang,
        rows=len(places),
        seed=seed,
        better=better(measures),
        measures=measures,
        a=_side(a, first, rows[0]),
        b=_side(b, second, rows[1]),
        caveats=caveats,
        rows_differing=len(differing),
        most_different=[
            DifferingRow(
                shard=place[0],
                row=place[1],
                values={one.name: (one.a[index], one.b[index]) for one in values},
                reference=references[place],
                a=samples[0][place],
                b=samples[1][place],
            )
            for index, place in ((index, places[index]) for index in differing[:_ROWS_SHOWN])
        ],
    )


def _sample_references(
    a: Contender, b: Contender, count: int, seed: int, given: References | None
) -> dict[Place, str | None]:
    """For each row of the sample. Refuses settings that would not translate the same texts."""
    for key in ("source_lang", "target_lang", "columns"):
        if (own := getattr(a.settings, key)) != (other := getattr(b.settings, key)):
            raise SettingsError(f"{key} is {own} in {a.name} and {other} in {b.name}. To compare, make them equal.")
    shards, others = ({shard.name: shard for shard in list_input(one.settings).shards} for one in (a, b))
    sizes = shard_sizes(shards)
    if sizes != shard_sizes(others):
        raise SettingsError(f"{a.name} and {b.name} read different rows. Give both the same input.")
    places = [(name, number) for name, numbers in random_rows(sizes, count, seed).items() for number in numbers]
    return dict(zip(places, references_at(places, shards, given), strict=True)) if given else dict.fromkeys(places)


def _way(pipeline: Pipeline) -> list[object]:
    return [stage.own.model_dump(include=_WAY) for stage in pipeline.translators if stage.own.model_fields_set & _WAY]


def _is_pair(row: TranslatedRow, other: TranslatedRow | None) -> bool:
    if other is None or "skipped" in (row.status, other.status):
        return False
    return [cell.source for cell in row.cells.values()] == [cell.source for cell in other.cells.values()]


def _checkers(pipeline: Pipeline, name: str) -> list[bytes]:
    """What makes the numbers of the settings' section `name`."""
    return [stage.identity for stage in pipeline.stages if stage.name == name]


def _flag_alike(a: Pipeline, b: Pipeline) -> bool:
    first, second = (
        {str((stage.identity, stage.shaping)) for stage in one.stages if not stage.translates} for one in (a, b)
    )
    return first == second


def _checked_values(pipelines: tuple[Pipeline, Pipeline], rows: Sequence[list[TranslatedRow]]) -> Iterator[Values]:
    """Only what was measured alike on both sides. A failed row scores 0, so that failing cannot raise a mean."""
    if is_alike := _flag_alike(*pipelines):
        yield Values("ok", 1, *([float(row.status == "ok") for row in own] for own in rows))
    if not is_alike or any(row.status == "failed" for own in rows for row in own):
        yield Values("not failed", 1, *([float(row.status != "failed") for row in own] for own in rows))
    for name, column in SCORE_COLUMNS.items():
        if (checkers := _checkers(pipelines[0], name)) and checkers == _checkers(pipelines[1], name):
            sides = ([0 if row.status == "failed" else row.values.get(column.name) for row in own] for own in rows)
            yield Values(name, column.top, *sides)


def _chrf(rows: list[TranslatedRow], references: list[str | None], path: str, settings: Settings) -> list[float | None]:
    scored = (ScoredRow.of(row, reference, path, settings) for row, reference in zip(rows, references, strict=True))
    return [chrf_by_row(row.final or "", row.reference or "") if row.has_text else None for row in scored]


def _differing(rows: Sequence[list[TranslatedRow]], values: list[Values]) -> list[int]:
    """Their indices: by how far the measures are apart, then by how unlike the texts are."""
    gaps = {}
    for index, pair in enumerate(zip(*rows, strict=True)):
        first, second = (str([cell.final for cell in row.cells.values()]) for row in pair)
        if (gap := sum(one.gap(index) for one in values)) or first != second:
            gaps[index] = gap, -chrf_by_row(first, second)
    return sorted(gaps, key=gaps.__getitem__, reverse=True)


def _caveats(pipelines: tuple[Pipeline, Pipeline], trials: list[Trial], left_out: int) -> Iterator[str]:
    if left_out:
        yield f"Left out: {counted(left_out, 'row')} that one side skipped, did not finish or read differently."
    for name in SCORE_COLUMNS:
        if _checkers(pipelines[0], name) != _checkers(pipelines[1], name):
            yield f"`{name}` is not compared. Give both files the same `{name}` section."
    if not _flag_alike(*pipelines):
        yield "The share of ok rows is not compared, since the two flag rows by different standards."
    for letter, trial in zip("AB", trials, strict=True):
        for name, stage in trial.report.enabled_stages.items():
            if stage.memory_hits:
                yield (
                    f"{letter}'s {name} stage took {stage.memory_hits:,} of {stage.segments:,} answers from the "
                    "memory, and its cost leaves those out."
                )


def _side(contender: Contender, trial: Trial, rows: list[TranslatedRow]) -> Side:
    stages = {
        name: StageCost(
            model=stage.model["model"],
            segments=stage.segments,
            memory_hits=stage.memory_hits,
            requests=stage.requests,
            prompt_tokens=stage.prompt_tokens if stage.tokens_counted else None,
            generation_tokens=stage.generation_tokens if stage.tokens_counted else None,
            startup_seconds=stage.startup_seconds,
            server_seconds=stage.server_seconds,
            gpu_seconds=None if stage.requests and not stage.gpu_seconds else stage.gpu_seconds,
        )
        for name, stage in trial.report.enabled_stages.items()
    }
    counts = Counter(row.status for row in rows)
    statuses = {"ok": counts["ok"], "flagged": counts["flagged"], "failed": counts["failed"]}
    return Side(settings=contender.name, run_id=trial.report.run_id, statuses=statuses, stages=stages)


def _by_place(trial: Trial) -> dict[Place, list[Sample]]:
    samples: dict[Place, list[Sample]] = {}
    for sample in trial.report.samples:
        samples.setdefault((sample.shard, sample.row), []).append(sample)
    return samples
