"""A translation that the user already has."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.parallel_texts import public_rows
from translation_pipeline.errors import SettingsError
from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate

pytestmark = pytest.mark.slow
ONE, TWO, THREE = sentences(3)


def theirs(text):
    """Not what the scripted model would write."""
    return polish(translate(text))


@pytest.fixture
def same_rows(project):
    project.set(existing={"columns": {"text": "text_ja"}}, max_flagged_share=1, max_failed_share=1)
    return project


@pytest.fixture
def other_files(project):
    (project.folder / "japanese").mkdir()
    project.set(existing={"input": "japanese"}, draft=None, max_flagged_share=1, max_failed_share=1)
    return lambda name="a.parquet", **columns: pq.write_table(pa.table(columns), project.folder / "japanese" / name)


def test_without_a_model_every_row_is_checked_and_kept_byte_for_byte(same_rows, tmp_path):
    project, existing = same_rows, [f" {theirs(ONE)}\r\n", TWO, None]
    project.set(draft=None)
    project.shard("a.parquet", [ONE, TWO, THREE], text_ja=existing, id=[1, 2, 3])

    report = project.run()

    assert project.column() == existing and project.column("translation_status") == ["ok", "flagged", "failed"]
    assert report.reasons == {"echo": 1, "missing": 1} and not report.enabled_stages
    assert [row["row"] for row in ask(project, "rows")] == [1, 2] and not project.run().shards.written
    summary = ask(project, "export", tmp_path / "out")
    assert pq.read_table(tmp_path / "out/data").to_pylist() == [{"text": existing[0], "id": 1}]
    card = (tmp_path / "out/README.md").read_text()
    assert summary["dropped_by_reason"] == {"echo": 1, "missing": 1} and "No model" in card and "drafter" not in card


def test_only_what_is_doubted_or_missing_goes_to_the_model_and_the_rest_stays(same_rows, tmp_path):
    project = same_rows
    project.set(draft={"pack": "row", "inline": "visible"})
    source = f"# Notes on it\n\n{ONE} See $x+1$.\n\n- {TWO}\n- {THREE}\n\n```python\nx = 1  # one\n```"
    start, end = f"# それについてのメモ\n\n{theirs(ONE)}$x + 1$ を参照。\n\n* ", "\n\n```python\nx = 1  # いち\n```"
    existing = [f"{start}{TWO}\n* {theirs(THREE)}{end}", None, theirs(ONE), f"{start}{theirs(TWO)}{end}"]
    project.shard("a.parquet", [source, "A new sentence.", ONE, source], text_ja=existing)

    report = project.run()

    afresh = f"# Notes on it\n\n{ONE} See $x+1$.\n\n=====\n\n- {THREE}"  # its other item is already under way
    masked = afresh.replace("$x+1$", "[1]")  # the scripted model changes a formula that it sees
    assert sorted(project.server.asked()) == sorted([TWO, "A new sentence.", afresh, masked])
    first, second, third, fourth = project.column()
    assert first == f"{start}{translate(TWO)}\n* {theirs(THREE)}{end}" and third == existing[2]
    assert second == translate("A new sentence.") and f"- {translate(TWO)}\n- {translate(THREE)}" in fourth
    assert project.column("text_ja_existing") == existing and set(project.column("translation_status")) == {"ok"}
    assert report.existing.model_dump() == {"kept": 1, "mended": 3, "mended_by_reason": {"missing": 2, "echo": 1}}
    assert (
        "3 were mended" in call(project, "export", tmp_path / "out").output + (tmp_path / "out/README.md").read_text()
    )
    shutil.rmtree(project.output / "_memory")
    project.shard("a.parquet", [source, ONE], text_ja=[existing[0], theirs(ONE)])
    assert project.run().stages["draft"].requests == 0 and project.column() == [first, third]


def test_changed_code_is_put_back_with_no_request(same_rows):
    source = f"{ONE}\n\n```\nx = 1\n```"
    same_rows.shard("a.parquet", [source], text_ja=[f"{theirs(ONE)}\n\n```\nx = 2\n```"])

    assert same_rows.run().stages["draft"].requests == 0
    assert same_rows.column() == [f"{theirs(ONE)}\n\n```\nx = 1\n```"]


@pytest.mark.parametrize("stage", ["draft", "refine"])
def test_what_the_score_doubts_is_translated_again_and_the_judge_reads_the_result(same_rows, stage):
    project, unrelated = same_rows, theirs("Violins require careful tuning before every single concert, in week 1.")
    project.add_scorer()
    project.add_judge()
    if stage == "refine":
        project.set(refine=project.values["draft"], draft=None)
    project.shard("a.parquet", [ONE, TWO], text_ja=[theirs(ONE), unrelated])

    project.run()

    assert project.column() == [theirs(ONE), translate(TWO)] and len(project.server.asked()) == 1
    assert project.column("translation_notes") == [[], ["mended: meaning"]]
    assert min(project.column("translation_score")) > 0.5 and None not in project.column("translation_judge_score")


def test_chats_and_nested_paths_and_a_lost_turn(project):
    def chat(*texts):
        return [{"role": role, "content": text} for role, text in zip(("user", "assistant"), texts, strict=False)]

    existing = {"columns": {"messages": "translated", "item.q": "item.q_ja"}}
    project.set(columns=["messages", "item.q"], existing=existing, draft=None, max_flagged_share=1)
    chats = [chat(theirs(ONE), theirs(TWO)), chat(theirs(ONE))]
    project.shard(
        "a.parquet", messages=[chat(ONE, TWO)] * 2, translated=chats, item=[{"q": THREE, "q_ja": theirs(THREE)}] * 2
    )

    project.run()

    assert project.column("messages_ja") == chats and project.column("item_ja")[0]["q"] == theirs(THREE)
    assert project.column("translation_notes") == [
        [],
        ["changed: the translation has 1 text, and the source 2 [messages]"],
    ]


def test_a_join_by_key_names_what_is_missing_or_there_twice(project, other_files):
    project.set(existing={"key": "id"})
    project.shard("a.parquet", [ONE, TWO, THREE], id=[1, 2, 3])
    other_files(text=[theirs(THREE), theirs(ONE)], id=["3", "1"])
    other_files("b.parquet", text=[theirs(THREE)], id=[3.0])

    project.run()

    assert project.column() == [theirs(ONE), None, None]
    _, (missing,), (twice,) = project.column("translation_notes")
    assert missing.startswith("missing:") and "id is '3' both in a.parquet, row 0 and in b.parquet, row 0" in twice
    other_files("b.parquet", text=[theirs(TWO)], id=[2])
    assert project.run().rows.ok == 3


def test_a_join_by_order_refuses_unequal_counts_and_finds_a_slip(project, other_files):
    rows = public_rows("translated/dolly.jsonl")[:80]
    japanese = [row["output_ja"] for row in rows]
    project.shard("a.parquet", [row["output"] for row in rows])
    other_files(text=japanese[1:])
    assert "the source (a.parquet) has 80 rows and the translation (a.parquet) has 79" in project.run().error
    other_files(text=japanese)
    assert project.run().rows.failed == 0
    other_files(text=[*japanese[:30], *japanese[31:60], "余分な行です。", *japanese[60:]])

    project.run()

    statuses = project.column("translation_status")
    assert "ok" not in statuses[30:60] and "failed" not in statuses[:27] + statuses[63:]
    assert "the translation of row 40 seems to be in row 39" in project.column("translation_notes")[40][0]


def test_a_correction_and_parts_work_on_it(project, other_files):
    for name, text in (("a", ONE), ("b", TWO)):
        project.shard(f"{name}.parquet", [text])
        other_files(f"{name}.parquet", text=[text if name == "a" else theirs(text)])
    (project.folder / "corrections.jsonl").write_text(json.dumps({"source": ONE, "translation": "私の訳です。"}))

    assert [ask(project, "run", "--part", part)["rows"]["ok"] for part in ("0/2", "1/2")] == [1, 1]
    assert project.column() == ["私の訳です。", theirs(TWO)]


def test_settings_that_name_no_translation_or_a_wrong_one_are_refused(project):
    project.shard("a.parquet", [ONE], japanese=["一"])
    project.set(existing={"columns": {"text": "japanes"}})
    assert "has no column 'japanes' (did you mean 'japanese'?)" in project.run().error
    project.set(existing=None, draft=None)
    with pytest.raises(SettingsError, match="draft is missing"):
        project.settings()
