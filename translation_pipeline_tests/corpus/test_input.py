import bz2
import gzip
import json
import lzma
import os
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from translation_pipeline.corpus.fields.paths import has_text
from translation_pipeline.corpus.listing import list_input
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.public_data import public
from translation_pipeline_tests.runs import unopened_run
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = pytest.mark.slow
ONE, TWO = sentences(2)
LINES = b'{"id": 1, "text": "10"}\n{"id": 2, "text": "20"}\n'  # numbers need no server


def written(project):
    return sorted(str(path.relative_to(project.output)) for path in project.output.rglob("*.[pP]*[tT]"))


@pytest.mark.integration
def test_parquet_from_other_writers_passes_through_unchanged(project, resident):
    project.set(max_failed_share=1, max_flagged_share=1, format="text", draft={"server": {"url": resident()}})
    tables = {file: pq.read_table(file) for file in sorted(public("parquet-testing").glob("*.parquet"))}
    texts = {file: [one.name for one in table.schema if has_text(one.type)] for file, table in tables.items()}
    assert sum(map(bool, texts.values())) >= 15
    for file, source in tables.items():
        (project.input / file.name).symlink_to(file)
        project.output = project.folder / file.stem  # in one folder they would be given one schema
        project.set(output=file.stem, include=file.name, columns=(texts[file] or source.column_names)[-1])

        problems = project.run().shards.problems

        if texts[file]:
            assert not problems
            assert pq.read_table(project.output / file.name).select(source.column_names).equals(source), file.name
        else:
            assert "not strings, lists of them or chats" in problems[file.name]


def test_every_encoding_of_text_is_translated(project):
    kinds = {"large": pa.large_string(), "binary": pa.binary(), "coded": pa.dictionary(pa.int8(), pa.string())}
    project.set(columns=list(kinds))
    project.shard("a.parquet", **{name: pa.array([ONE, None, ONE]).cast(kind) for name, kind in kinds.items()})
    project.run()

    for name in kinds:
        assert project.column(f"{name}_ja") == [translate(ONE), None, translate(ONE)]


def test_one_source_schema_gives_one_output_schema_however_the_rows_fare(project):
    project.server.script({"contains": TWO, "status": 400})
    for name, texts in {"ok": [ONE], "failed": [TWO], "null": [None], "empty": []}.items():
        project.shard(f"{name}.parquet", pa.array(texts, pa.string()))
    project.run()

    schemas = [pq.read_schema(project.output / name) for name in written(project)]
    assert len(schemas) == 4 and all(schema.equals(schemas[0]) for schema in schemas)


def test_a_shard_is_read_in_small_batches_even_as_one_row_group(project):
    project.shard("a.parquet", [""] * 2000, blob=[number.to_bytes(4) * 5000 for number in range(2000)])
    (shard,) = list_input(project.settings()).shards

    assert max(batch.rows.nbytes for batch in shard.batches()) < 3 << 20


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", LINES),
        ("a.NDJSON", LINES.rstrip()),
        ("a.JSONL.GZ", gzip.compress(LINES[:24]) + gzip.compress(LINES[24:])),
        ("a.json.gz", gzip.compress(LINES)),
        ("a.jsonl.bz2", bz2.compress(LINES)),
        ("a.jsonl.xz", lzma.compress(LINES)),
        ("a.jsonl.zst", pa.compress(LINES, "zstd", asbytes=True)),
        ("a.jsonl", b"\xef\xbb\xbf\r\n" + LINES.replace(b"\n", b"\r\n \r\n")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_json_lines_come_out_as_parquet(project, name, content):
    (project.input / name).write_bytes(content)
    project.run()

    assert [(row["id"], row["text_ja"]) for row in project.rows("a.parquet")] == [(1, "10"), (2, "20")]


@pytest.mark.parametrize(
    ("line", "kept_id", "cause"),
    [
        (b'{"id": 9, "text": "no end', None, "line 2 is not valid JSON"),
        (b'{"id": 9, "text": "caf\xe9"}', None, "line 2 is not valid JSON in UTF-8"),
        (b"[1, 2]", None, "line 2 is not a JSON object"),
        (b'{"id": 9, "text": "half \\ud83d pair"}', 9, "line 2, key 'text': holds half a surrogate pair"),
        (b'{"id": 9, "text": {"a": 5}}', 9, "line 2, key 'text': {\"a\": 5} does not fit"),
        (b'{"id": 9, "text": "9", "meta": {"\\ud83d": 1}}', 9, "line 2, key 'meta'"),
        (b'{"id": 9, "text": "9", "deep": ' + b"[" * 50 + b"]" * 50 + b"}", 9, "nested more than 30 deep"),
        (b"[" * 100_000, None, "line 2 is nested too deeply"),
    ],
    ids=range(8),
)
def test_one_bad_line_affects_its_row_alone(project, line, kept_id, cause):
    first, last = LINES.splitlines()
    (project.input / "a.jsonl").write_bytes(b"\n".join([first, line, last, b""]))
    project.run()

    assert project.column("translation_status") == ["ok", "failed", "ok"]
    assert project.column("id") == [1, kept_id, 2]
    assert project.column() == ["10", None, "20"]
    assert cause in project.column("translation_notes")[1][0]


def test_keys_and_types_that_appear_late_are_kept(project):
    rows = [{"text": "1", "score": 1, "meta": {}, "tags": [], "never": {}}] * 600
    rows.append({"text": "2", "score": 0.5, "meta": {"by": "a\nb"}, "tags": ["x"], "late": True})
    (project.input / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    assert project.run().rows.ok == 601
    assert project.rows()[-1].items() >= rows[-1].items()


def test_values_whose_types_disagree_become_text_and_fail_no_row(project):
    def chat(argument):
        return [{"role": "assistant", "content": "1", "tool_calls": [{"arguments": {"x": argument}}]}]

    rows = [
        {"id": key, "hash": 2**63 + row, "huge": 10**20, "pair": ["a", 1], "text": chat(key), "by": {f"k{row}": 1}}
        for row, key in enumerate([7, "b"] * 600)
    ]
    (project.input / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    assert project.run().rows.ok == 1200
    kept = {"id": "7", "hash": 2**63, "huge": str(10**20), "pair": ["a", "1"], "text": chat("7"), "by": '{"k0": 1}'}
    assert project.rows()[0].items() >= kept.items()


def test_json_lines_files_with_gaps_read_as_one_dataset(project):
    (project.input / "a.jsonl").touch()
    (project.input / "b.jsonl").write_text('{"text": "1", "by": null, "tags": []}')
    (project.input / "c.jsonl").write_text('{"text": "2", "by": {"id": 3}, "tags": ["x"]}')
    project.run()

    assert pq.read_table(project.output, columns=["by", "tags"]).to_pydict() == {
        "by": [None, {"id": 3}],
        "tags": [[], ["x"]],
    }


def test_a_large_dictionary_is_not_stored_again_for_each_batch(project):
    source = project.shard(
        "a.parquet", [""] * 8000, key=pa.array([f"{hash((row, 1)):0>90}" for row in range(8000)]).dictionary_encode()
    )
    project.run()

    assert project.column("key") == pq.read_table(source)["key"].to_pylist()
    assert (project.output / "a.parquet").stat().st_size < 2 * source.stat().st_size


def test_sparks_far_dates_survive(project):
    table = pa.table({"text": [""], "until": [datetime(9999, 12, 31)]})
    pq.write_table(table, project.input / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    project.run()

    assert project.column("until") == [datetime(9999, 12, 31)]


def test_a_broken_link_and_a_name_that_is_not_utf8_are_named(project):
    project.shard("a.parquet", ["1"])
    (project.input / "b.parquet").symlink_to("unmounted/b.parquet")
    (project.input / "loop").symlink_to(".")
    (project.input / os.fsdecode("説明.jsonl".encode("shift_jis"))).write_bytes(LINES)

    assert list(project.run().shards.problems) == [r"\x90\xe0\x96\xbe.jsonl", "b.parquet"]
    assert written(project) == ["a.parquet"]


def test_a_shard_that_is_replaced_during_the_run_is_not_written(project):
    project.shard("a.parquet", ["1"])
    with unopened_run(project) as run:
        run.open()
        project.shard("a.parquet", ["1"], id=[1])
        run.publish()

    assert "replaced during the run" in run.scan.problems_message and written(project) == []


def test_an_empty_json_lines_file_gives_an_empty_shard(project):
    (project.input / "a.jsonl").touch()

    assert project.run().status == "succeeded"
    assert project.rows("a.parquet") == []


def test_names_as_people_have_them(project, caplog):
    shards = ["A.PARQUET", "my data/第1部 [final].parquet"]
    for name in (*shards, ".a.parquet", "_b.parquet", "c.parquet.part", "d.parquet.tmp", ".cache/e.parquet"):
        project.shard(name, ["1"])
    for name in ("_SUCCESS", "README.md"):
        (project.input / name).touch()

    assert project.run().status == "succeeded"

    assert written(project) == shards
    assert caplog.text.count("README.md") == 1 and "_SUCCESS" not in caplog.text and ".part" not in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.parquet", b"PAR1 and then no more", "b.parquet cannot be read: "),
        ("b.parquet", b"", "b.parquet cannot be read: "),
        ("b.jsonl", LINES[:-9], "b.jsonl cannot be read: it is cut off in line 2"),
        ("b.jsonl.gz", gzip.compress(LINES * 99)[:-20], "b.jsonl.gz cannot be read: "),
        ("b.jsonl.xz", lzma.compress(LINES)[:-20], "b.jsonl.xz cannot be read: "),
        ("b.jsonl", LINES.replace(b"\n", b"\r"), "line 1 is not valid JSON in UTF-8: Extra data"),
        ("b.jsonl", LINES.decode().encode("utf-16"), "no JSON object in UTF-8"),
        ("b.jsonl", b"{}\n", "all are {}"),
        ("b.jsonl", b'{"body": "1"}\n', "b.jsonl has no column 'text'; it has body"),
        ("b.jsonl", b'{"text": 1}\n', "column 'text' holds int64"),
        ("b.jsonl", b'{"text": "1", "text_ja": "1"}\n', "already has text_ja, which the output would overwrite"),
    ],
    ids=range(11),
)
def test_an_unusable_shard_is_named_the_rest_are_written_and_the_run_fails(project, name, content, cause):
    project.shard("a.parquet", ["1"])
    (project.input / name).write_bytes(content)

    report = project.run()

    assert report.status == "failed" and cause in report.error
    assert written(project) == ["a.parquet"]


def test_a_shard_that_breaks_halfway_leaves_no_output(project):
    path = project.input / "b.parquet"
    pq.write_table(pa.table({"text": list(map(str, range(9000)))}), path, row_group_size=900, write_page_checksum=True)
    middle = pq.read_metadata(path).row_group(5).column(0).data_page_offset + 100
    path.write_bytes(path.read_bytes()[:middle] + bytes(50) + path.read_bytes()[middle + 50 :])

    assert "b.parquet cannot be read" in project.run().error
    assert written(project) == []


def test_two_inputs_with_one_output_name_are_refused_by_name(project):
    project.shard("a.parquet", ["1"])
    (project.input / "a.jsonl").write_bytes(LINES)

    assert "a.jsonl and a.parquet would each be written to a.parquet" in project.run().error
    assert written(project) == []


def test_an_output_folder_inside_the_input_is_not_read_as_input(project):
    project.set(output="corpus/translated")
    project.shard("a.parquet", ["1"])
    project.run()

    assert project.run().shards.total == 1


def test_output_whose_source_is_gone_is_reported_and_kept(project):
    source = project.shard("a.parquet", ["1"])
    project.run()
    source.unlink()

    assert project.run().shards.orphans == written(project) == ["a.parquet"]


def test_somebody_elses_file_in_the_output_is_not_overwritten(project):
    project.output.mkdir()
    theirs = project.shard("a.parquet", ["1"]).read_bytes()
    (project.output / "a.parquet").write_bytes(theirs)

    assert "was not written by this pipeline" in project.run().error
    assert (project.output / "a.parquet").read_bytes() == theirs


@pytest.mark.parametrize(
    ("name", "content"),
    [("b.csv", "id,Text \n1,10\n"), ("b.json", '[{"id": 1, " TEXT": "10"}]'), ("b.jsonl", '{"id": 1, "Text": "10"}')],
)
def test_a_column_that_differs_in_case_or_spaces_is_that_column(project, name, content):
    project.shard("a.parquet", Text=["20"])
    (project.input / name).write_text(content)

    assert project.run().status == "succeeded"
    assert (project.column("text"), project.column()) == (["20", "10"], ["20", "10"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.json", '[{"text": "1"}]'.encode("utf-16"), "b.json cannot be read: it holds no JSON object in UTF-8"),
        ("b.json", '[{"text": "訳"}]'.encode("cp932"), "b.json cannot be read: it holds no JSON object in UTF-8"),
        ("b.json", b'[{"te', "b.json cannot be read: row 1 is cut off"),
        ("b.csv", "text\n1\n".encode("utf-16"), "b.csv cannot be read: line 1 is not UTF-8"),
    ],
    ids=range(4),
)
def test_data_that_cannot_be_read_fails_the_run_also_beside_a_good_shard(project, name, content, cause):
    project.shard("a.parquet", ["1"])
    (project.input / name).write_bytes(content)

    assert cause in project.run().error and written(project) == ["a.parquet"]


def test_an_empty_array_is_an_empty_shard(project):
    project.shard("a.parquet", ["1"])
    (project.input / "b.json").write_text("[]")

    assert project.run().status == "succeeded" and project.rows("b.parquet") == []


def test_a_key_may_hold_a_dot(project):
    project.add_refiner(columns=["reviews.*.comment"])
    project.set(columns=["reviews.*.comment"])
    project.shard("a.parquet", reviews=[{"gpt-3.5": {"comment": ONE, "by": "me"}}])

    project.run()

    assert project.column("reviews_ja_draft") == [{"gpt-3.5": {"comment": translate(ONE), "by": "me"}}]
