"""The output reads as one dataset, in whatever order unlike shards land."""

import json
import shutil
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.shards import OutputShard
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = pytest.mark.slow
ABSENT = object()
BIG = 2**60 + 1


def land(project, name, value, text="1"):
    columns = {} if value is ABSENT else {"tag": value}
    if isinstance(value, pa.Array):
        project.shard(f"{name}.parquet", [text], **columns)
    else:
        (project.input / f"{name}.jsonl").write_text(json.dumps({"text": text, **columns}) + "\n")


def read(project):
    dataset = ds.dataset(project.output)
    assert all(pq.read_schema(file).equals(dataset.schema) for file in dataset.files)
    assert len(pd.read_parquet(project.output)) == dataset.count_rows()
    return dataset.to_table().to_pydict()


def own_tables(project):
    output = Folder(str(project.output))
    shards = [OutputShard(output, file) for file in output.list() if file.name.endswith(".parquet")]
    return [pa.Table.from_batches([batch.rows for batch in shard.batches()]) for shard in shards]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (None, "x", [None, "x"]),
        (ABSENT, "x", [None, "x"]),
        ("x", ABSENT, ["x", None]),
        (1, 0.5, [1.0, 0.5]),
        (BIG, 0.5, [str(BIG), "0.5"]),
        (0.5, BIG, ["0.5", str(BIG)]),
        (1, 2**63, [1, 2**63]),
        (-1, 2**63, ["-1", str(2**63)]),
        (True, "b", ["true", "b"]),
        ([], [{"a": 1}], [[], [{"a": 1}]]),
        ({}, {"a": 1}, [{"a": None}, {"a": 1}]),
        (
            {"a": [1], "b": None},
            {"c": 1, "a": [0.5]},
            [{"a": [1], "b": None, "c": None}, {"a": [0.5], "b": None, "c": 1}],
        ),
        ([{"a": BIG}], [{"a": 0.5}, None], [[{"a": str(BIG)}], [{"a": "0.5"}, None]]),
        (["x"], "y", ['["x"]', '"y"']),
        (pa.array([1], pa.int8()), pa.array([300]), [1, 300]),
        (pa.array(["x"]).dictionary_encode(), "y", ["x", "y"]),
        (pa.array([Decimal("0.1000000000000000000001")]), 0.5, ["0.1000000000000000000001", "0.5"]),
        (pa.array([{"on": date(2020, 1, 2)}]), [1], ['{"on": "2020-01-02"}', "[1]"]),
        (pa.array([[("k", "v")]], pa.map_(pa.string(), pa.string())), {"a": 1}, ['{"k": "v"}', '{"a": 1}']),
        (
            pa.array([datetime(9999, 1, 1)]),
            pa.array([1], pa.timestamp("ns")),
            ["9999-01-01 00:00:00.000000", "1970-01-01 00:00:00.000000001"],
        ),
    ],
    ids=range(20),
)
@pytest.mark.integration
def test_an_earlier_shard_is_brought_into_line_and_keeps_its_own_values(project, first, second, expected):
    land(project, "a", first)
    project.run()
    alone = pq.read_table(project.output / "a.parquet")
    land(project, "b", second)

    assert project.run().status == "succeeded"

    assert read(project)["tag"] == expected
    assert own_tables(project)[0].equals(alone)


def test_recasting_needs_no_server_memory_or_source_and_is_done_once(project):
    (text,) = sentences(1)
    for name in "ab":
        land(project, name, None, text)
    project.run()
    shutil.rmtree(project.output / "_memory")
    (project.input / "a.jsonl").unlink()
    land(project, "c", "x")

    assert project.run().stages["draft"].server_starts == 0

    assert read(project)["text_ja"] == [translate(text), translate(text), "1"]
    inode = (project.output / "b.parquet").stat().st_ino
    land(project, "d", "y")
    assert project.run().shards.written == 1 and (project.output / "b.parquet").stat().st_ino == inode


def test_a_mistake_that_is_corrected_leaves_no_trace_in_the_types(project):
    land(project, "a", 1)
    land(project, "b", "two")
    project.run()
    land(project, "b", 2)
    project.run()

    assert read(project)["tag"] == [1, 2]


def test_chats_that_differ_between_files_keep_their_translations(project):
    chats = [None, [], [{"role": "user", "content": "1"}], [{"from": "gpt", "value": "2"}]]
    for name, chat in zip("abcd", chats, strict=True):
        land(project, name, ABSENT, chat)
        assert project.run().status == "succeeded"

    blank = dict.fromkeys(("role", "content", "from", "value"))
    assert read(project)["text_ja"] == [None, [], [blank | chats[2][0]], [blank | chats[3][0]]]


def test_older_output_that_a_run_cannot_replace_is_brought_into_line_too(project):
    for name in "ab":
        land(project, name, None)
    project.run()
    land(project, "b", "x")
    (project.input / "a.jsonl").write_text('{"text": "cut')

    assert project.run().status == "failed"
    assert read(project)["tag"] == [None, "x"]


def test_what_pandas_noted_of_a_type_does_not_outlive_it(project):
    pd.DataFrame({"text": ["1"], "tag": pd.array([1], "Int64")}).to_parquet(project.input / "a.parquet")
    land(project, "b", "x")
    project.run()

    assert pd.read_parquet(project.output)["tag"].tolist() == ["1", "x"]


def test_values_that_no_type_holds_are_named_and_the_output_stays_readable(project):
    land(project, "a", pa.array([b"\xff"]))
    project.run()
    land(project, "b", [1])

    assert "a.parquet cannot be given the other shards' types: column 'tag'" in project.run().error
    assert read(project)["tag"] == [b"\xff"]
