"""`run`, `translate` and `check`, as a script or a notebook calls them."""

import asyncio
import signal
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest

import translation_pipeline
from translation_pipeline.errors import SettingsError, ShardError, TextError
from translation_pipeline_tests.project import sentences, wait_for
from translation_pipeline_tests.scripted.pseudo_japanese import translate

IN_A_LOOP = """
import asyncio, translation_pipeline
async def cell():
    translation_pipeline.run("translation.yaml")
try:
    asyncio.new_event_loop().run_until_complete(cell())
except KeyboardInterrupt:
    print("interrupted", flush=True)
    input()
"""


def test_run_takes_a_mapping_inside_an_event_loop_and_shares_its_work_with_the_command(project, monkeypatch):
    project.add_refiner()
    project.shard("a.parquet", sentences(3))
    monkeypatch.chdir(project.folder)

    async def cell():
        return translation_pipeline.run(project.values | {"input": project.input})

    report = asyncio.run(cell())

    assert (report.status, report.rows.ok, report.stages["refine"].requests) == ("succeeded", 3, 3)
    assert not project.server.living() and not project.refiner.living()
    assert project.run().shards.written == translation_pipeline.run(project.file).shards.written == 0


def test_a_table_comes_back_as_the_same_kind_and_is_asked_for_once(project):
    texts = sentences(3)
    frame = pd.DataFrame({"text": [*texts, None], "id": [1, "b", 3.5, None]}, index=list("wxyz"))

    translated = translation_pipeline.translate(frame, project.file)
    table = translation_pipeline.translate(pa.table({"text": texts}), project.file)

    assert translated[["text", "id"]].equals(frame) and list(translated["text_ja"][:3]) == list(map(translate, texts))
    assert table.column_names == ["text", "text_ja", "translation_status", "translation_notes"]
    assert sorted(project.server.asked()) == sorted(texts) and not project.rows()


def test_a_table_needs_no_input_or_output_and_may_bring_its_translation(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    texts = sentences(2)
    frame = pd.DataFrame({"en": texts, "ja": [translate(texts[0]), texts[1]]})
    settings = {"source_lang": "en", "target_lang": "ja", "existing": {"columns": {"en": "ja"}}}

    assert list(translation_pipeline.translate(frame, settings)["translation_status"]) == ["ok", "flagged"]


def test_a_frames_chats_keep_their_own_keys_and_arguments(project):
    project.set(columns=["messages"])

    def chats(texts):
        calls = ([{"function": {"name": "look", "arguments": {"at": at}}}] for at in (1, "x"))
        return [
            [{"role": "user", "content": text}, {"role": "assistant", "tool_calls": own}]
            for text, own in zip(texts, calls, strict=True)
        ]

    translated = translation_pipeline.translate(pd.DataFrame({"Messages": chats(sentences(2))}), project.file)

    assert list(translated) == ["Messages", "messages_ja", "translation_status", "translation_notes"]
    assert list(translated["messages_ja"]) == chats(map(translate, sentences(2)))


def test_errors_are_our_own(project):
    with pytest.raises(SettingsError, match="colums: unknown key"):
        translation_pipeline.run(project.values | {"colums": ["text"]})
    with pytest.raises(SettingsError, match="no shard has a column 'text'"):
        translation_pipeline.translate(pa.table({"body": ["One."]}), project.file)
    with pytest.raises(ShardError, match="The table already has text_ja"):
        translation_pipeline.translate(pd.DataFrame({"text": ["One."], "text_ja": ["一。"]}), project.file)
    with pytest.raises(SettingsError, match="not list"):
        translation_pipeline.translate(["One."], project.file)
    with pytest.raises(SettingsError):
        translation_pipeline.check("One.", "一。", target_lang="not a language")
    with pytest.raises(TextError):
        translation_pipeline.check(1, "一。")


@pytest.mark.parametrize(
    ("translation", "checks"),
    [
        ("`make` を 3 回実行してください。", []),
        ("`cmake` を 3 回実行してください。", ["changed", "changed"]),
        (" ", ["missing"]),
    ],
)
def test_check_gives_the_findings_on_one_text(translation, checks):
    assert [one.check for one in translation_pipeline.check("Please run `make` 3 times.", translation)] == checks


def test_the_import_loads_nothing_and_check_loads_no_dagster_or_aiohttp():
    script = (
        "import sys, translation_pipeline as t; assert not {'pydantic', 'pyarrow'} & set(sys.modules);"
        "assert t.check('It has 3 doors.', 'ドアが4つあります。'); assert not {'dagster', 'aiohttp'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.integration
def test_an_interrupt_in_a_notebook_ends_the_server_and_the_notebook_lives_on(project):
    project.server.script(delay=60)
    project.shard("a.parquet", sentences(3))
    notebook = project.start(sys.executable, "-c", IN_A_LOOP, stdin=subprocess.PIPE)
    wait_for(project.server.asked)

    notebook.send_signal(signal.SIGINT)

    wait_for(lambda: "interrupted" in notebook.printed())
    assert not project.server.living() and notebook.poll() is None
    assert project.reports()[0]["status"] == "cancelled"
