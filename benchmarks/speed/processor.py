"""The client's own work, against servers that answer at once."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from itertools import islice

from benchmarks.speed.corpora import CORPORA
from benchmarks.speed.rig import Result, different_sentences, processor_seconds, release, run_ours, slot_server
from translation_pipeline_tests.project import Project
from translation_pipeline_tests.scripted.pseudo_japanese import translate

_EARLIER, _ROWS = "dccf7b0", 2000


def client(project: Project) -> list[Result]:
    """The earlier release gets the settings that its `init` wrote. The time includes writing, but not start-up."""
    project.set(draft={"pack": "row", "inline": "visible"}, max_flagged_share=1)
    runs, results = {"earlier": release(project, _EARLIER), "today": lambda: run_ours(project)}, []
    for kind, make in CORPORA.items():
        project.shard("a.parquet", rows := make())
        rates = dict.fromkeys(runs, 0.0)
        with slot_server(project, 256):
            for turn, name in enumerate([*runs] * 2):
                project.set(output=f"{kind}-{name}-{turn}")
                runs[name]()
                (report,) = project.folder.glob(f"{kind}-{name}-{turn}/_runs/*.json")
                rates[name] = max(rates[name], len(rows) / json.loads(report.read_text())["seconds"])
        detail = f"{rates['today']:,.1f} rows/s against {rates['earlier']:,.1f}; the better of two runs"
        what = f"{kind}, instant replies: rate over {_EARLIER}'s"
        results.append(Result(what, rates["today"] / rates["earlier"], 1.5, detail))
    return results


def stages(project: Project) -> list[Result]:
    project.set(score={"model": "test/scorer"}, judge={"model": "test/judge"}, max_flagged_share=1)
    whole_rows = {"pack": "row", "inline": "visible"}
    project.set(draft=whole_rows, refine={"model": "test/refiner", "template": "{text}", **whole_rows})
    with ExitStack() as servers:
        for stage in ("draft", "score", "refine", "judge"):
            servers.enter_context(slot_server(project, 64, stage=stage))
        earlier = _milliseconds_a_row(project, "earlier", release(project, _EARLIER))
        today = _milliseconds_a_row(project, "today", lambda: run_ours(project))
    what = f"draft, score, refine and judge: processor time for a row over {_EARLIER}'s"
    return [Result(what, today / earlier, 1, f"{today:.1f} ms against {earlier:.1f}", at_most=True)]


def checking(project: Project) -> list[Result]:
    with slot_server(project, 256):
        translating = _milliseconds_a_row(project, "translating", lambda: run_ours(project))
    project.set(draft=None, existing={"columns": {"text": "given"}})
    checked = _milliseconds_a_row(project, "checking", lambda: run_ours(project))
    what = "checking an existing translation: processor time for a row over translating it"
    return [Result(what, checked / translating, 0.5, f"{checked:.2f} ms against {translating:.2f}", at_most=True)]


def joined(project: Project) -> list[Result]:
    project.set(draft=None, existing={"input": "given.jsonl", "key": "id"})
    peak = {}
    for count in (10_000, 100_000):
        texts = list(different_sentences(count))
        project.shard("a.parquet", texts, id=range(count))
        lines = (json.dumps({"id": at, "text": translate(texts[at])}) for at in reversed(range(count)))
        (project.folder / "given.jsonl").write_text("\n".join(lines))
        project.set(output=f"of-{count}")
        peak[count] = run_ours(project)
    what, detail = (
        "a join by key, 100,000 rows over 10,000: peak memory",
        "{:.0f} MB, then {:.0f} MB".format(*peak.values()),
    )
    return [Result(what, peak[100_000] / peak[10_000], 1.25, detail, at_most=True)]


def _milliseconds_a_row(project: Project, name: str, run: Callable[[], object]) -> float:
    """Without start-up, which a run of ten rows shows. A row is three sentences."""
    seconds = []
    for count in (10, _ROWS + 10):
        supply = different_sentences(3 * count)
        texts = [" ".join(islice(supply, 3)) for _ in range(count)]
        project.shard("a.parquet", texts, given=list(map(translate, texts)))
        project.set(output=f"{name}-{count}")
        seconds.append(processor_seconds(run))
    return (seconds[1] - seconds[0]) / _ROWS * 1000
