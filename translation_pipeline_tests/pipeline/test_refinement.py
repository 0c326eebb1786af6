import json

import pyarrow.parquet as pq
import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.launchers import LAUNCHERS
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate


@pytest.fixture
def project(project):
    project.add_refiner(style="です・ます", server={"gpu_memory_utilization": 0.001})
    return project


def test_the_refiner_sees_source_draft_and_style_and_the_draft_is_kept(project):
    project.shard("a.parquet", texts := sentences(3))
    report = project.run()

    assert project.column("text_ja_draft") == [translate(text) for text in texts]
    assert project.column() == [polish(translate(text)) for text in texts]
    for request in project.refiner.events("request"):
        source = next(text for text in texts if translate(text) == request["text"])
        earlier = "\n".join(message["content"] for message in request["body"]["messages"][:-1])
        assert source in earlier and "です・ます" in earlier
    assert report.stages["refine"].outcomes == {"changed": 3, "unchanged": 0, "reverted": 0}


@pytest.mark.integration
def test_the_draft_server_and_its_children_are_gone_before_the_refiner_starts(project, monkeypatch):
    alive_at_each_start = []

    class Watching(LAUNCHERS["process"]):
        def launch_spec(self, *given):
            alive_at_each_start.append(project.server.living())
            return super().launch_spec(*given)

    monkeypatch.setitem(LAUNCHERS, "process", Watching)
    project.server.script(child="stubborn")
    project.shard("a.parquet", sentences(2))
    project.run()

    assert alive_at_each_start == [[], []]


def test_the_draft_stands_wherever_the_refiner_ruins_it(project):
    project.set(draft={"inline": "masked"}, refine={"inline": "masked"})
    texts = [text.replace("the old", "`code` and the old") for text in sentences(8)]
    drafts = [translate(text.replace("`code`", "[1]")) for text in texts]
    ruins = {
        "empty": {"reply": ""},
        "cut_off": {"reply": drafts[1][:20], "finish": "length"},
        "wrong_language": {"reply": "They painted it with [1] in week 2, close to the old building."},
        "numbers": {"reply": drafts[3].replace("3", "")},
        "spans": {"reply": drafts[4].replace("[1]", "")},
        "length": {"reply": "5週の[1]です。"},
    }
    rules = [
        {"contains": draft, **ruin} for draft, ruin in zip(drafts, [*ruins.values(), {"reply": "{text}"}], strict=False)
    ]
    project.refiner.script(*rules, polish=True)
    project.shard("a.parquet", texts)

    report = project.run()

    rows = project.rows()
    for row, check in zip(rows, ruins, strict=False):
        assert (row["text_ja"], row["translation_status"]) == (row["text_ja_draft"], "ok")
        assert row["translation_notes"][0].startswith("reverted: ") and check in row["translation_notes"][0]
    assert [row["translation_notes"] for row in rows[6:]] == [[], []]
    assert report.stages["refine"].outcomes == {"changed": 1, "unchanged": 1, "reverted": 6}
    assert project.run().stages["refine"].server_starts == 0


def test_changing_only_the_refiner_starts_no_draft_server(project):
    project.shard("a.parquet", ["\n\n".join(sentences(3))])
    project.run()
    project.set(refine={"model": "test/other", "context_chars": 900})

    stages = project.run().stages

    assert (stages["draft"].server_starts, stages["refine"].segments) == (0, 3)


def test_refinement_can_be_limited_to_some_columns(project):
    question, answer = sentences(2)
    project.set(columns=["question", "answer"], refine={"columns": "answer"})
    project.shard("a.parquet", question=[question], answer=[answer])
    project.run()

    assert project.refiner.asked() == [translate(answer)]
    assert project.column("question_ja") == [translate(question)]


def test_a_refinement_that_the_server_refused_is_tried_again(project):
    project.refiner.script({"life": 1, "status": 400}, polish=True)
    project.shard("a.parquet", texts := sentences(1))

    assert project.run().stages["refine"].outcomes["reverted"] == 1
    project.run()
    assert project.column() == [polish(translate(texts[0]))]


def test_a_failed_draft_is_not_refined(project):
    project.server.script({"status": 400})
    project.shard("a.parquet", sentences(1))

    assert project.run().stages["refine"].server_starts == 0
    assert project.column("text_ja_draft") == [None]


@pytest.mark.parametrize(
    ("typo", "message"),
    [
        ({"model": "./wieghts"}, r"refine\.model: there is no folder"),
        ({"lora": "absent"}, r"refine\.lora: there is no folder"),
        ({"model": "wieghts/model", "server": {"env": {"HF_HUB_OFFLINE": 1}}}, r"refine\.model: .* is not a folder"),
        ({"server": {"command": "vlm serve"}}, r"refine\.server\.command: the program vlm"),
        ({"server": {"launcher": "podman", "image": "example/vlm:1"}}, r"refine\.server\.image"),
    ],
)
def test_a_typo_in_the_second_stage_is_found_before_the_first_starts(project, containers, typo, message):
    project.set(refine=typo)
    project.shard("a.parquet", sentences(1))

    with pytest.raises(SettingsError, match=message):
        project.run()
    assert not project.server.events("start")


def test_translategemma_drafts_and_a_thinking_model_refines_with_an_adapter(project):
    (project.folder / "polite").mkdir()
    (project.folder / "polite/adapter_config.json").write_text('{"r": 48}')
    project.set(draft={"prompt": "translategemma", "template": None})
    project.set(refine={"prompt": "llm-jp-thinking", "lora": "polite"})
    thinking = {"below_tokens": 1000, "reply": "<|channel|> analysis<|message|> Let me see", "finish": "length"}
    project.refiner.script(thinking, polish=True, harmony=True)
    project.shard("a.parquet", texts := sentences(2))

    assert project.run().stages["refine"].requests == 4

    assert project.column() == [polish(translate(text)) for text in texts]
    assert {request["body"]["model"] for request in project.refiner.events("request")} == {"adapter"}
    argv = " ".join(project.refiner.events("start")[0]["argv"])
    assert f"--enable-lora --lora-modules adapter={project.folder}/polite --max-lora-rank 64" in argv
    footer = json.loads(pq.read_metadata(project.output / "a.parquet").metadata[b"translation_pipeline"])
    assert footer["models"]["refine"]["lora"] == "polite"


class TestPairs:
    @pytest.fixture(autouse=True)
    def _pair(self, project):
        project.set(columns=["chosen", "rejected"])
        self.prompt, self.good, self.bad = sentences(3)
        sides = {
            side: [[{"role": "user", "content": self.prompt}, {"role": "assistant", "content": answer}]]
            for side, answer in (("chosen", self.good), ("rejected", self.bad))
        }
        project.shard("a.parquet", **sides)

    def test_the_shared_prompt_is_translated_once_and_its_revert_flags_nothing(self, project):
        project.refiner.script({"contains": translate(self.prompt), "reply": ""}, polish=True)
        project.run()

        (row,) = project.rows()
        assert project.server.asked().count(self.prompt) == 1
        assert row["chosen_ja"][0] == row["rejected_ja"][0]
        assert row["translation_status"] == "ok"

    def test_a_revert_on_one_side_flags_the_pair(self, project):
        project.refiner.script({"contains": translate(self.bad), "reply": ""}, polish=True)
        project.run()

        (row,) = project.rows()
        assert row["translation_status"] == "flagged"
        assert "pair: only the refinement of rejected was reverted" in row["translation_notes"]

    def test_sides_that_became_equal_flag_the_pair(self, project):
        project.set(columns=["chosen_text", "rejected_text"])
        project.shard("a.parquet", chosen_text=[self.good], rejected_text=[self.good.replace("old", "aged")])
        project.server.script({"reply": translate(self.good)})
        project.run()

        assert project.column("translation_notes") == [
            ["pair: chosen and rejected differ, but their translations are equal"]
        ]
