"""`keep.reasoning`."""

import json
import shutil

import pytest

from translation_pipeline.text import SegmentOptions, segment_text
from translation_pipeline_tests.cli.commands import call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

ASKED, THOUGHT, ANSWER, MORE = sentences(4)
OPTIONS = SegmentOptions("en", "ja", "markdown", 1200, keeps_reasoning=True)


@pytest.mark.parametrize(
    "form",
    [
        "<think>\n{thought}\n\n- {thought}\n</think>\n\n{said}",
        "<thinking>{thought}</thinking>{said}",
        "[THINK]{thought}[/THINK] {said}",
        "<|begin_of_thought|>\n\n{thought}\n\n<|end_of_thought|>\n\n{said}",
        "{thought}\n</think>\n\n{said}",
        "<think>\n{thought}\n```python\nx = 1\n</think>\n\n{said}",
        "<think>{thought}</think>\n{said}\n<think>{thought}</think>\n{said}",
        "Human: {said}\n\nAssistant: {thought}</think>{said}\n\nHuman: {said}\n\nAssistant: <think>{thought}",
        "```\n<think>\n```\n\n{said}\n\n```\n</think>\n```",
    ],
)
def test_a_block_stays(form):
    document = segment_text(form.format(thought=THOUGHT, said=ANSWER), OPTIONS)

    assembled = document.assemble([translate(one.text) for one in document.segments])

    assert (assembled.text, assembled.findings) == (form.format(thought=THOUGHT, said=translate(ANSWER)), ())


def test_a_mention_is_no_block():
    (segment,) = segment_text("Reason between <think> and </think> tags, please.", OPTIONS).segments

    assert " and " in segment.text


def chat(asked, thought, answer):
    return [
        {"role": "user", "content": asked},
        {"role": "assistant", "content": f"<think>\n{thought}\n</think>\n\n{answer}"},
        {"role": "assistant", "content": answer, "reasoning_content": thought},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": thought}, {"type": "text", "text": answer}]},
    ]


def test_no_model_sees_it_and_switching_requests_only_what_is_new(project):
    tool = {"name": "think", "description": MORE, "parameters": {"properties": {"thought": {"description": MORE}}}}
    row = {"messages": chat(ASKED, THOUGHT, ANSWER), "tools": [tool], "deepseek_reasoning": THOUGHT}
    (project.input / "a.jsonl").write_text(json.dumps(row))
    project.set(columns=["messages", "tools"], keep={"reasoning": True})
    project.add_judge()

    def exported(name):
        report = project.run()
        assert call(project, "export", project.folder / name, "--format", "jsonl").exit_code == 0, report
        shutil.rmtree(project.output / "_memory")
        return json.loads(next((project.folder / name).glob("data/*.jsonl")).read_text())

    kept = exported("kept")
    assert kept["messages"] == chat(translate(ASKED), THOUGHT, translate(ANSWER)) and MORE not in json.dumps(kept)
    assert THOUGHT not in str([server.events("request") for server in project.servers])
    before = len(project.server.asked())
    project.set(keep={"reasoning": False, "fields": ["deepseek_reasoning"]})
    assert exported("whole")["messages"] == chat(*map(translate, (ASKED, THOUGHT, ANSWER)))
    assert ANSWER not in str(asked := project.server.asked()[before:]) and ASKED not in str(asked)
    project.set(keep={"reasoning": True})
    assert exported("again") == kept and project.server.asked()[before:] == asked


@pytest.mark.parametrize("turn", range(4))
def test_init_shows_the_line_where_there_is_reasoning(project, turn, monkeypatch):
    (project.input / "a.jsonl").write_text(json.dumps({"messages": [chat(ASKED, THOUGHT, ANSWER)[turn]]}))
    monkeypatch.chdir(project.folder)

    assert ("# keep: {reasoning: true}" in call(project, "init", "--input", "corpus").output) == bool(turn)
