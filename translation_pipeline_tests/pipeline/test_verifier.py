"""The user's own check."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from translation_pipeline.review.desk import Desk
from translation_pipeline.review.lists import Query
from translation_pipeline_tests.cli.commands import call, mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.public_data import public
from translation_pipeline_tests.review.tabs import decide

pytestmark = pytest.mark.slow
EXAMPLE = Path(__file__).parents[2] / "examples/math_verifier.py"
RECORDING = """
    with open(__file__ + ".calls", "a") as calls:
        print(json.dumps([source, translated]), file=calls)
    return ["look"]
"""


def verify_with(project, body):
    (project.folder / "checks.py").write_text(f"import json, os, signal, time\ndef verify(source, translated):{body}")
    project.set(verifier="checks.py:verify", max_flagged_share=1)


def calls(project):
    lines = (file := project.folder / "checks.py.calls").read_text().splitlines()
    file.unlink()
    return list(map(json.loads, lines))


def write_lines(project, rows):
    (project.input / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_it_gets_the_rows_as_they_are_exported_also_on_the_review_page(project):
    one, two, three = sentences(3)
    call_of_tool = {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "f", "arguments": {}}}]}
    rows = [
        {"messages": [{"role": "user", "content": one}, call_of_tool], "truth": 7, "reward": {"style": "rule"}},
        {"messages": [{"role": "user", "content": two}], "truth": "east", "reward": {"style": "model"}},
        {"messages": [{"role": "user", "content": three}], "truth": "none", "reward": None},
    ]
    write_lines(project, rows)
    project.set(columns=["messages"], skip=[{"column": "truth", "equals": "none"}])
    verify_with(project, RECORDING)

    project.run()

    given = calls(project)
    assert [source for source, _ in given] == rows[:2]
    assert sorted(Desk(project.settings, 0).page(Query())["rows"][0]["notes"]) == ["verifier: look"]
    assert calls(project) == given
    verify_with(project, " return None")
    project.run()
    assert call(project, "export", project.folder / "out", "--format", "jsonl").exit_code == 0
    (file,) = (project.folder / "out").glob("data/*.jsonl")
    assert [json.loads(line) for line in file.read_text().splitlines()] == [translated for _, translated in given]


def test_a_changed_file_or_column_is_checked_again_with_no_request(project):
    texts = mixed_texts(project)
    project.shard("a.parquet", texts, level=[1, 2, 3, 1, 1, 1])
    project.run()
    asked, others = len(project.server.asked()), ["ok", "flagged", "failed"]

    def statuses():
        shutil.rmtree(project.output / "_memory")
        project.run()
        assert set(project.server.asked()[asked:]) <= {texts[-1]}  # a failed row has three tries
        return project.column("translation_status")

    verify_with(project, " return ['hard'] * (source['level'] > 1)")
    assert statuses() == ["ok", "flagged", "flagged", *others]
    desk = Desk(project.settings, 0)
    verify_with(project, " return ['hard'] * (source['level'] > 2)")
    shown = {row["row"]: row["status"] for row in desk.page(Query(reason="verifier"))["rows"]}
    assert statuses() == ["ok", "ok", "flagged", *others] and (shown.get(1, "ok"), shown[2]) == ("ok", "flagged")
    project.shard("a.parquet", texts, level=[3, 2, 1, 1, 1, 1])
    assert statuses() == ["flagged", "ok", "ok", *others]
    project.set(verifier=None)
    assert statuses() == ["ok", "ok", "ok", *others]


def test_a_fault_in_it_flags_only_its_row(project, monkeypatch, caplog):
    monkeypatch.setattr("translation_pipeline.pipeline.rows.verifier.MOST_SECONDS", 3)
    acts = ["source['absent']", "os._exit(3)", "exit()", "False", "time.sleep(60)", "print('x')", "'one message'"]
    project.shard("a.parquet", sentences(len(acts)), act=acts)
    verify_with(project, " return eval(source['act'])")

    project.run()

    assert [[note.removeprefix("verifier: ") for note in notes] for notes in project.column("translation_notes")] == [
        ["raised KeyError: 'absent' (checks.py, line 2)"],
        ["raised ChildProcessError: its process ended with code 3"],
        ["raised SystemExit: None (checks.py, line 2)"],
        ["raised TypeError: it must return messages, not False"],
        ["raised ChildProcessError: it took more than 3 s"],
        [],
        ["one message"],
    ]
    assert "a.parquet, row 1: verifier: raised KeyError" in caplog.text


@pytest.mark.parametrize(
    ("named", "code", "cause"),
    [
        ("absent.py:verify", "", "absent.py cannot be read"),
        ("checks.py", "", "such as checks.py:verify"),
        ("checks.py:verify", "def other(a, b): ...", "has no function verify"),
        ("checks.py:verify", "def verify(row): ...", "must take two arguments"),
        ("checks.py:verify", "import not_installed", "No module named 'not_installed' (checks.py, line 1)"),
    ],
)
def test_one_that_cannot_be_loaded_stops_the_run_at_once(project, named, code, cause):
    project.shard("a.parquet", sentences(1))
    (project.folder / "checks.py").write_text(code)
    project.set(verifier=named)

    result = call(project, "run")

    assert result.exit_code == 2 and cause in " ".join(result.output.split())
    assert not project.server.events("start")


def test_translated_math_verifies_as_often_as_its_source(project):
    math_verify = pytest.importorskip("math_verify")

    def is_right(truth, solution):
        return math_verify.verify(math_verify.parse(f"${truth}$"), math_verify.parse(solution))

    def translated(name, count, columns):
        rows = [json.loads(line) for line in public(name).read_text("utf-8").splitlines()[:count]]
        write_lines(project, rows)
        project.set(columns=columns, verifier=f"{EXAMPLE}:verify", max_flagged_share=1, output="translated")
        project.run()
        assert not [note for notes in project.column("translation_notes") for note in notes if "verifier" in note]
        return project.rows()

    rows = translated("reasoning/traces.jsonl", 6, ["messages"])
    sides = [
        [is_right(row["answer"], row[side][-1]["content"]) for row in rows] for side in ("messages", "messages_ja")
    ]
    assert sides[0] == sides[1] and any(sides[0])
    shutil.rmtree(project.output)
    rows = translated("gsm8k/test.jsonl", 40, ["question", "answer"])
    truths = [row["answer"].rpartition("#### ")[2] for row in rows]
    sides = [sum(map(is_right, truths, [row[side] for row in rows])) for side in ("answer", "answer_ja")]
    assert sides[0] == sides[1] > 35 and all(row["answer"] != row["answer_ja"] for row in rows)

    # Math-Verify refuses to work outside the main thread, where the page's server would call it.
    desk = Desk(project.settings, 0)
    with ThreadPoolExecutor() as server:
        row = server.submit(desk.page, Query(view="sample")).result()["rows"][0]
        shown = server.submit(decide, desk, row, "keep", edits={1: "答えは $\\boxed{123456}$ です。\n#### 0"}).result()
    assert "verifier: the translated solution no longer gives 0" in shown["row"]["notes"]
