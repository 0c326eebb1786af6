import json
import os
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.errors import SettingsError
from translation_pipeline_tests.project import Project, sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate


def test_every_row_and_column_comes_out_in_order_with_its_translation(project):
    texts = sentences(30)
    project.shard("a.parquet", texts[:20], id=list(range(20)))
    project.shard("deep/b.parquet", texts[20:], id=list(range(20, 30)))

    report = project.run()

    table = pd.read_parquet(project.output)
    assert list(table.columns) == ["text", "id", "text_ja", "translation_status", "translation_notes"]
    assert list(table.id) == list(range(30))
    assert list(table.text) == texts
    assert list(table.text_ja) == [translate(text) for text in texts]
    assert set(table.translation_status) == {"ok"}
    assert report.status == "succeeded"
    assert {path.name for path in project.output.iterdir() if path.name[0] != "_"} == {"a.parquet", "deep"}
    assert not project.server.living()


def test_the_footer_names_format_source_counts_models_and_settings(project):
    project.shard("a.parquet", sentences(3))
    report = project.run()

    footer = json.loads(pq.read_metadata(project.output / "a.parquet").metadata[b"translation_pipeline"])
    assert json.loads(pq.read_table(project.output / "a.parquet").schema.metadata[b"translation_pipeline"]) == footer
    assert footer["format_version"] == 2
    assert footer["rows"] == {"total": 3, "ok": 3, "flagged": 0, "failed": 0}
    assert footer["models"] == {"draft": {"model": "test/drafter", "prompt": "chat"}}
    assert footer["signature"] == report.signature
    assert len(footer["source_fingerprint"]) == 32


def test_the_report_holds_the_servers_own_counts(project):
    project.server.script({"nth": 2, "reply": ""}, delay=0.02)
    project.shard("a.parquet", sentences(10) * 2)
    project.run()

    (report,) = project.reports()
    draft, replies = report["stages"]["draft"], project.server.events("reply")
    assert report["rows"] == {"total": 20, "ok": 20, "flagged": 0, "failed": 0}
    assert (draft["server_starts"], draft["requests"], draft["memory_hits"]) == (1, 11, 10)
    assert draft["prompt_tokens"] == sum(reply["prompt_tokens"] for reply in replies)
    assert draft["generation_tokens"] == sum(reply["completion_tokens"] for reply in replies)
    rate = draft["generation_tokens"] / draft["translating_seconds"]
    assert draft["generation_tokens_per_second"] == pytest.approx(rate, rel=0.05)
    assert 0.019 <= draft["latency_p50_seconds"] <= draft["latency_p99_seconds"]
    assert 0 < draft["startup_seconds"] < draft["gpu_seconds"]
    assert report["stages"]["refine"]["server_starts"] == 0
    assert (project.output / "_runs" / f"{report['run_id']}.html").exists()


@pytest.mark.parametrize(("settings", "window"), [({"max_num_seqs": 5}, 5), ({"concurrency": 12}, 12)])
def test_one_window_spans_shards_that_are_smaller_than_it(project, settings, window):
    project.set_server(**settings)
    project.server.script(delay=0.2)
    for number in range(12):
        project.shard(f"{number:02}.parquet", sentences(2, first=2 * number))
    project.run()

    assert max(event["in_flight"] for event in project.server.events("request")) == window


def test_an_equal_segment_is_asked_for_once_across_rows_and_shards(project):
    texts = sentences(4)
    project.shard("a.parquet", texts * 3)
    project.shard("b.parquet", texts[::-1])
    project.run()

    assert sorted(project.server.asked()) == sorted(texts)


def test_rows_with_nothing_to_translate_need_no_server(project):
    texts = [None, "", "  \n", "```\nx = 1\n```", "12,345", "https://example.com/a"]
    project.shard("a.parquet", texts)
    report = project.run()

    assert project.column() == texts
    assert (report.rows.ok, report.stages["draft"].server_starts) == (6, 0)


def test_a_rerun_from_a_copy_with_new_dates_does_nothing(project, tmp_path):
    (project.folder / "weights").mkdir()
    (project.folder / "weights" / "model.safetensors").write_bytes(b"first")
    project.set(draft={"model": "weights"})
    project.shard("a.parquet", sentences(5))
    project.run()
    copy = Project(tmp_path / "elsewhere")
    shutil.copytree(project.folder, copy.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)

    report = copy.run()

    assert (report.shards.written, report.rows.total, report.stages["draft"].server_starts) == (0, 5, 0)


def test_a_rerun_reads_no_rows_and_no_source_bytes(project, monkeypatch):
    project.shard("a.parquet", sentences(5))
    project.run()
    opened, open_file = [], Folder.open
    monkeypatch.setattr(Folder, "open", lambda folder, name: opened.append(folder.location) or open_file(folder, name))

    assert project.run().rows.total == 5
    assert set(opened) == {str(project.output), str(project.output / "_memory")}


def test_lost_output_is_written_again_from_the_memory(project):
    project.shard("a.parquet", sentences(5))
    project.run()
    before = project.rows()
    (project.output / "a.parquet").unlink()
    project.set_server(command=["no-such-program"], max_num_seqs=3)

    assert project.run().stages["draft"].memory_hits == 5
    assert project.rows() == before


def test_only_an_edited_row_is_asked_for_even_if_size_and_date_are_kept(project):
    texts = sentences(6)
    path = project.input / "a.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    project.run()
    dates = path.stat()
    path.write_text(path.read_text().replace("week 3", "week 9"))
    os.utime(path, ns=(dates.st_atime_ns, dates.st_mtime_ns))

    project.run()

    edited = texts[3].replace("week 3", "week 9")
    assert project.server.asked(life=2) == [edited]
    assert project.column()[3] == translate(edited)


def test_new_weights_in_the_same_folder_redo_everything(project):
    weights = project.folder / "weights" / "model.safetensors"
    weights.parent.mkdir()
    weights.write_bytes(bytes(3 << 20))
    project.set(draft={"model": "weights"})
    project.shard("a.parquet", sentences(4))
    project.run()
    weights.write_bytes(bytes(2 << 20) + b"\1" + bytes((1 << 20) - 1))

    assert project.run().stages["draft"].requests == 4


@pytest.mark.parametrize(
    ("change", "requests"),
    [
        ({"style": "です・ます"}, 2),
        ({"instructions": "Be brief."}, 2),
        ({"revision": "2"}, 2),
        ({"sampling": {"temperature": 0.5}}, 2),
        ({"sampling": {"max_tokens": 999}}, 0),
        ({"server": {"max_num_seqs": 2, "max_model_len": 4096}}, 0),
    ],
)
def test_only_a_setting_that_changes_text_asks_again(project, change, requests):
    project.shard("a.parquet", sentences(2))
    project.run()
    project.set(draft=change)

    assert project.run().stages["draft"].requests == requests


def test_include_and_exclude_choose_files(project):
    for name in ("train/a.parquet", "train/old/b.parquet", "train/c.draft.parquet", "test/d.parquet"):
        project.shard(name, [""])
    project.set(include="train/**", exclude=["train/old", "*.draft.parquet"])
    project.run()

    assert [str(path.relative_to(project.output)) for path in project.output.rglob("*.parquet")] == ["train/a.parquet"]


def test_a_column_that_no_shard_has_is_refused_with_those_that_exist(project):
    project.shard("a.parquet", txt=sentences(1), id=[1])
    project.shard("b.parquet", body=sentences(1))

    with pytest.raises(SettingsError, match=r"no shard has a column 'text' \(did you mean 'txt'\?\).*txt, id, body"):
        project.run()
    assert not project.server.events("start")


def test_the_longest_segments_go_first_once_the_input_is_read(project):
    project.set_server(max_num_seqs=1)
    texts = [*sentences(3), " ".join(sentences(5, first=3))]
    project.shard("a.parquet", texts)
    project.run()

    assert project.server.asked()[0] == texts[-1]
