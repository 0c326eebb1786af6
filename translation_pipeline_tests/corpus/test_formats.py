"""JSON arrays, CSV, Arrow, and what else lies in a published dataset's folder."""

import csv
import gzip
import json
import lzma

import pyarrow as pa
import pytest
from pyarrow import feather

from translation_pipeline.corpus.listing import list_input
from translation_pipeline.errors import SettingsError

pytestmark = pytest.mark.slow
ROWS = [{"id": "007", "text": "10"}, {"id": 'a,b;"c"\nd', "text": "20"}]  # numbers need no server
ARRAY = json.dumps(ROWS, indent=2).encode()
CSV = b'id,text\n007,10\n"a,b;""c""\nd",20\n'


def arrow(new_writer, rows=ROWS):
    table, sink = pa.Table.from_pylist(rows), pa.BufferOutputStream()
    with new_writer(sink, table.schema) as writer:
        writer.write_table(table, max_chunksize=1)
    return sink.getvalue().to_pybytes()


def read(project, name, content):
    (project.input / name).write_bytes(content)
    (shard,) = list_input(project.settings()).shards
    batches = list(shard.batches())
    assert shard.layout.rows == sum(batch.rows.num_rows for batch in batches)
    return [row for batch in batches for row in batch.rows.to_pylist()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", ARRAY),
        ("a.JSON", b"\xef\xbb\xbf\r\n " + ARRAY.replace(b"\n", b"\r\n") + b"\r\n"),
        ("a.json", "".join(json.dumps(row) + "\n" for row in ROWS).encode()),
        ("a.json.gz", gzip.compress(ARRAY)),
        ("a.json.xz", lzma.compress(ARRAY)),
        ("a.csv", CSV),
        ("a.csv", b'\xef\xbb\xbf"id","text"\r\n007,10\r\n,\r\n\r\n"a,b;""c""\nd",20'),
        ("a.csv", b'sep=;\nid;text\n007;10\n"a,b;""c""\nd";20\n'),
        ("a.csv", b'Our texts,,\n,,\n id , text,\n007,10,\n"a,b;""c""\nd",20,\n'),
        ("a.csv", b'id, text\n007, "10"\n"a,b;""c""\nd", 20\n'),
        ("a.tsv", b'Our texts\nid\ttext\n007\t10\n"a,b;""c""\nd"\t20\n'),
        ("a.csv.zst", pa.compress(CSV, "zstd", asbytes=True)),
        ("a.tsv.xz", lzma.compress(CSV)),
        ("a.arrow", arrow(pa.ipc.new_stream)),
        ("a.arrow", arrow(pa.ipc.new_file)),
        ("a.arrow.gz", gzip.compress(arrow(pa.ipc.new_stream))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_format_comes_out_as_the_same_parquet(project, name, content):
    (project.input / name).write_bytes(content)

    assert project.run().status == "succeeded"

    added = {"translation_status": "ok", "translation_notes": []}
    assert project.rows("a.parquet") == [row | {"text_ja": row["text"]} | added for row in ROWS]


def test_a_feather_file_with_categories_is_read(project):
    feather.write_feather(pa.table({"text": pa.array(["1", "2"]).dictionary_encode()}), project.input / "a.feather")
    project.run()

    assert project.column() == ["1", "2"]


def test_an_array_reads_the_same_wherever_its_window_ends(project, monkeypatch):
    rows = [{"text": 'é\\"]}😀', "n": -1.5e-7, "more": [True, None, False], "big": -float("inf")}] * 3
    for size in range(1, 40):
        monkeypatch.setattr("translation_pipeline.corpus.formats.json_array._READ_CHARS", size)
        assert read(project, "a.json", json.dumps(rows).encode()) == rows


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'[{"text": "10"}, 5, {"text": "20"}]', "row 2 is not a JSON object"),
        ("a.json", b'[{"text": "10"}, {"text": "caf\xe9"}, {"text": "20"}]', "row 2 is not UTF-8"),
        ("a.json", b'[{"text": "10"}, {"text": "\\ud83d"}, {"text": "20"}]', "row 2, key 'text': holds half a"),
        ("a.csv", b"id,text\n1,10\n2,one, two\n3,20\n", "line 3 has 3 cells for 2 columns"),
        ("a.csv", b"id,text\n1,10\n2\n3,20\n", "line 3 has 1 cells for 2 columns"),
        ("a.csv", b'id,text\n1,10\n2,"Ode" to joy\n3,20\n', "line 3 has a stray or unclosed quotation mark"),
    ],
    ids=range(6),
)
def test_a_bad_row_fails_alone(project, name, content, cause):
    (project.input / name).write_bytes(content)
    project.run()

    assert project.column() == ["10", None, "20"]
    assert cause in project.column("translation_notes")[1][0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.json", ARRAY[:-9], "row 2 is cut off"),
        ("b.json", ARRAY[:20], "row 1 is cut off"),
        ("b.json", ARRAY[:-1], "it is cut off after row 2"),
        ("b.json", ARRAY.replace(b'"20"', b"'twenty-one'"), "row 2 is not valid JSON: Expecting value in line 8"),
        ("b.json", ARRAY + ARRAY, "more text after the array, in line 10"),
        ("b.json", b"[" * 100_000, "row 1 is nested too deeply"),
        ("b.json", b'[{"text": "1"}]', "b.json has no column 'id'"),
        ("b.csv", "id,text\n1,2\n3,猫\n".encode("cp932"), "line 3 is not UTF-8; set csv.encoding"),
        ("b.csv", CSV.decode().encode("utf-16"), "line 1 is not UTF-8; set csv.encoding"),
        ("b.csv", CSV.decode().encode("utf-16-le"), "line 1 is not UTF-8; set csv.encoding"),
        ("b.csv", b'id,text\n1,"open\n2,3\n', "line 2 has a stray or unclosed quotation mark"),
        ("b.csv", b"id,text,text\n1,2,3\n", "two columns are named 'text'"),
        ("b.csv", b"1,2\nid,text\n3,4\n", "line 1 lies above the header in line 2"),
        ("b.csv.gz", gzip.compress(CSV * 99)[:-20], "b.csv.gz cannot be read"),
        ("b.arrow", arrow(pa.ipc.new_stream)[:-20], "b.arrow cannot be read"),
        ("b.arrow", b"my notes", "it is not in Arrow's IPC format"),
    ],
    ids=range(16),
)
def test_an_unusable_file_is_named_and_the_rest_are_written(project, name, content, cause):
    project.set(columns=["id", "text"])
    (project.input / "a.csv").write_text("id,text\n1,2\n")
    (project.input / name).write_bytes(content)

    report = project.run()

    assert report.status == "failed" and cause in report.shards.problems[name]
    assert project.column() == ["2"]


@pytest.mark.parametrize(
    ("name", "content"), [("a.json", b'[{"text": "1"}, {"text": "%s"}]'), ("a.csv", b"text\n1\n%s\n")]
)
def test_a_row_past_the_limit_is_refused(project, name, content):
    (project.input / name).write_bytes(content % (b"a" * (65 << 20)))

    assert "is longer than 64 MiB" in project.run().error


@pytest.mark.parametrize(
    ("settings", "content", "text"),
    [
        ({"column_names": ["id", "text"]}, b"007;one, two, six\n", "one, two, six"),
        ({"column_names": ["id", "text"]}, b"id,text\n007,one\n", "one"),
        ({"encoding": "CP932"}, "id,text\n007,①猫\n".encode("cp932"), "①猫"),
        ({"encoding": "utf-16", "delimiter": "tab"}, "id\ttext\n007\t猫\n".encode("utf-16"), "猫"),
        ({"delimiter": "|", "quoted": False}, b'id|text\n007|"Ode" to joy\n', '"Ode" to joy'),
        ({}, b"id,text\n007," + b"a" * 200_000, "a" * 200_000),
    ],
    ids=range(6),
)
def test_the_csv_settings(project, settings, content, text):
    limit = csv.field_size_limit()
    project.set(csv=settings)

    assert read(project, "a.csv", content) == [{"id": "007", "text": text}]
    assert csv.field_size_limit() == limit


def test_a_delimiter_that_cannot_be_told_is_asked_for(project):
    project.set(csv={"column_names": ["id", "text"]})
    (project.input / "a.csv").write_text("007;one, two\n")

    assert "set csv.delimiter" in project.run().error


def test_a_column_with_no_name_is_kept_if_it_holds_anything(project):
    assert read(project, "a.csv", b",text,\n0,1,\n") == [{"column_1": "0", "text": "1"}]


def test_other_csv_settings_make_the_output_stale(project):
    (project.input / "a.csv").write_text("1,2\n")
    for names, text in ((["text", "id"], "1"), (["id", "text"], "2")):
        project.set(csv={"column_names": names})
        project.run()
        assert project.column() == [text]


def test_a_file_with_no_header_is_pointed_to_column_names(project):
    (project.input / "a.csv").write_text("What is it?,A saw\n")

    with pytest.raises(SettingsError, match=r"no shard has a column 'text'.*csv\.column_names"):
        project.run()


@pytest.mark.parametrize("shard", ["a.parquet", "a.arrow"])
def test_metadata_and_glossaries_beside_the_data_are_skipped_and_mentioned(project, caplog, shard):
    others = {
        "dataset_infos.json": json.dumps({"default": {"features": {"text": {}}}}, indent=2),
        "state.json": '{"_split": null}',
        "labels.json": '["neg", "pos"]',
        "terms.csv": "source,target\ncat,猫\n",
        "ours.csv": "text,source,target\nx,cat,猫\n",
        "empty.csv": "",
    }
    if shard == "a.parquet":
        project.shard(shard, ["10", "20"])
        others |= {"a.csv": "text\n1\n"}
    else:
        for name in (shard, "cache-0123456789abcdef.arrow"):
            (project.input / name).write_bytes(arrow(pa.ipc.new_stream))
    for name, content in others.items():
        (project.input / name).write_text(content)
    project.set(glossary="corpus/ours.csv")

    assert project.run().status == "succeeded"

    assert project.column() == ["10", "20"]
    assert all(name in caplog.text for name in others)


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_the_input_may_be_one_file(project, scheme):
    for name in ("a.json", "b.json"):
        (project.folder / name).write_bytes(ARRAY)
    project.set(input=f"{scheme}{project.folder}/a.json")

    assert [project.run().shards.written for _ in range(2)] == [1, 0]
    assert project.column() == ["10", "20"]
