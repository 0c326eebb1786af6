import json
import shutil

import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline_tests.cli.commands import FAILED, FLAGGED, ask, call, mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.runs import run_steps
from translation_pipeline_tests.scripted.pseudo_japanese import translate
from translation_pipeline_tests.scripted.server import verdict

MINE = "私の訳です。"


def write(project, *lines):
    (project.folder / "corrections.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def chat(*texts):
    return [{"role": role, "content": text} for role, text in zip(("user", "assistant") * 9, texts, strict=False)]


def lose_the_memory(project):
    shutil.rmtree(project.output / "_memory")


def test_they_are_applied_with_no_server_and_only_to_their_shards(project, tmp_path):
    project.shard("a.parquet", texts := mixed_texts(project))
    project.shard("b.parquet", sentences(2, first=10))
    project.run()
    untouched = (project.output / "b.parquet").stat().st_mtime_ns
    write(
        project,
        {"source": FAILED, "translation": "前の訳"},
        {"source": FAILED, "translation": MINE},
        {"source": FLAGGED, "translation": FLAGGED},
        {"source": texts[0], "drop": True},
    )

    report = project.run()

    rows = project.rows("a.parquet")
    assert [(row["text_ja"], row["translation_status"], row["translation_notes"]) for row in (rows[0], *rows[4:])] == [
        (None, "skipped", ["corrected: the row was dropped"]),
        (FLAGGED, "ok", ["corrected"]),
        (MINE, "ok", ["corrected"]),
    ]
    assert report.stages["draft"].server_starts == 0 and not project.run().shards.written
    assert (project.output / "b.parquet").stat().st_mtime_ns == untouched
    assert ask(project, "export", tmp_path / "out")["splits"] == {"train": 7}
    assert "2 rows were corrected or approved, and 1 dropped" in (tmp_path / "out/README.md").read_text()


def test_they_outlast_a_new_model_a_renamed_and_reordered_shard_and_the_memory(project):
    texts = sentences(3)
    project.shard("a.parquet", texts)
    write(project, {"source": texts[0], "translation": MINE})
    project.run()
    (digest,) = (row["digest"] for row in ask(project, "rows", "--status", "ok") if row["row"] == 1)
    write(project, {"source": texts[0], "translation": MINE}, {"source": texts[1], "drop": True, "row": digest})
    shutil.rmtree(project.output)
    (project.input / "a.parquet").unlink()
    project.shard("b.parquet", texts[::-1])
    project.set(draft={"model": "test/other"})

    project.run()

    assert project.column() == [translate(texts[2]), None, MINE]
    assert texts[0] not in project.server.asked() and project.server.asked(life=2) == [texts[2]]


def test_a_row_digest_limits_one_and_a_removed_one_gives_the_models_text_back(project):
    one, two, shared = sentences(3)
    project.set(columns=["chat"])
    project.shard("a.parquet", chat=[chat(one, shared), chat(two, shared)])
    project.run()
    write(project, {"source": shared, "translation": MINE, "row": ask(project, "rows", "--status", "ok")[1]["digest"]})

    project.run()
    assert [row[1]["content"] for row in project.column("chat_ja")] == [translate(shared), MINE]
    write(project)
    project.run()
    assert [row[1]["content"] for row in project.column("chat_ja")] == [translate(shared)] * 2


def test_correcting_a_turn_asks_no_stage_again_and_leaves_other_turns_findings(project):
    texts = [*mixed_texts(project)[:2], FLAGGED]
    project.add_refiner(row_context=True)
    project.add_scorer()
    project.add_judge()
    project.set(columns=["chat"], draft={"row_context": True})
    project.shard("a.parquet", chat=[chat(*texts)])
    project.refiner.script({"contains": "parrot", "reply": "{text}"}, polish=True)
    project.run()
    write(project, {"source": texts[0], "translation": MINE})

    report = project.run()

    (row,) = project.rows()
    assert [stage.server_starts for stage in report.stages.values()] == [0] * 5
    assert (row["chat_ja"][0]["content"], row["chat_ja_draft"][0]["content"]) == (MINE, translate(texts[0]))
    assert row["translation_status"] == "flagged" and row["translation_judge_score"]


def test_the_judge_never_sees_a_corrected_text_and_its_flag_ends_once_all_are_settled(project):
    one, two = sentences(2)
    project.add_judge({"reply": verdict(10)})
    project.set(columns=["chat"], max_flagged_share=1)
    project.shard("a.parquet", chat=[chat(one, two)])
    write(project, {"source": one, "translation": MINE})

    assert project.run().rows.flagged == 1
    assert [one in text or MINE in text for text in project.judge.asked()] == [False]
    write(project, {"source": one, "translation": MINE}, {"source": two, "translation": MINE})
    assert project.run().rows.ok == 1


def test_they_are_applied_and_taken_back_after_the_memory_is_lost(project):
    project.shard("a.parquet", mixed_texts(project)[:5])
    project.run()
    lose_the_memory(project)
    write(project, {"source": FLAGGED, "translation": MINE})

    report = project.run()
    assert (report.rows.ok, report.stages["draft"].server_starts) == (5, 0)
    write(project)
    project.run()
    assert project.column()[4] == FLAGGED and not project.server.asked(life=2)


def test_lost_code_and_lines_that_match_nothing_are_reported(project):
    source = "Run `make test` and read https://example.com/guide first."
    project.shard("a.parquet", [source])
    write(project, {"source": source, "translation": "`make test` を実行します。"}, {"source": "Run", "drop": True})

    unmatched, lost = project.run().warnings

    assert "line 2 ('Run')" in unmatched and "line 1: it lacks the source's 'https://example.com/guide'" in lost
    assert project.column("translation_status") == ["ok"]
    assert ask(project, "plan")["warnings"] == [unmatched, lost]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"source": "a", ', "Invalid JSON"),
        (b'{"source": "a"}', "neither translation nor drop"),
        (b'{"source": "a", "translation": "b", "drop": true}', "both"),
        (b'{"source": "a", "translation": " "}', "is empty"),
        (b'{"translation": "b"}', "source: Field required"),
        (b'{"source": "a", "drop": true, "target_lang": "jp"}', "target_lang: 'jp' is a country"),
        (b'["a", "b"]', "should be an object"),
        ('{"source": "a", "translation": "訳"}'.encode("cp932"), "not UTF-8"),
    ],
)
def test_a_bad_line_is_named_by_its_number(project, line, cause):
    (project.folder / "corrections.jsonl").write_bytes(b'{"source": "a", "drop": true}\n\n' + line)

    with pytest.raises(SettingsError, match=rf"corrections\.jsonl: line 3: .*{cause}"):
        Pipeline(project.settings())


def test_a_file_as_an_editor_saves_it_in_the_inputs_own_folder(project):
    project.shard("a.parquet", texts := sentences(2))
    project.set(corrections="corpus/mine.jsonl")
    lines = [
        {"Source": texts[0], "Translation": MINE, "why": "tone", "target_lang": " JA_jp"},
        {"source": texts[1], "drop": True, "target_lang": "de"},
    ]
    text = "\r\n\r\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    (project.input / "mine.jsonl").write_text(text, "utf-8-sig")

    assert project.run().status == "succeeded" and project.column() == [MINE, translate(texts[1])]


def test_a_text_that_cannot_be_parsed_can_be_corrected(project):
    project.shard("a.parquet", [deep := "> " * 200 + "The harbour."])
    write(project, {"source": deep, "translation": MINE})

    assert project.run().rows.ok == 1 and project.column() == [MINE]


def test_one_of_two_equal_turns_can_be_corrected_and_a_copy_of_the_source_is_warned_of(project):
    one, two = sentences(2)
    project.set(columns=["chat"])
    project.shard("a.parquet", chat=[chat(one, two, one)])
    write(project, {"source": one, "translation": MINE, "occurrence": 1}, {"source": two, "translation": two})

    (warning,) = project.run().warnings

    assert [turn["content"] for turn in project.column("chat_ja")[0]] == [MINE, two, translate(one)]
    assert "the checks would refuse it" in warning and "line 2: echo" in warning


def test_evaluate_and_compare_measure_the_model_and_not_the_person(project):
    texts = sentences(12)
    project.shard("a.parquet", texts, japanese=[MINE] * 12)
    project.run()
    before = ask(project, "evaluate", "--reference-column", "japanese")["scores"]
    write(project, *({"source": one, "translation": MINE} for one in texts))
    project.run()
    project.refiner.script({"reply": ""})
    other = project.values | {"output": "other", "draft": project.values["draft"] | {"model": "test/bad"}}
    other["draft"]["server"] = project.refiner.settings(gpu_memory_utilization=0.001)
    (project.folder / "other.yaml").write_text(json.dumps(other))

    assert ask(project, "evaluate", "--reference-column", "japanese")["scores"] == before
    assert ask(project, "compare", project.file, project.folder / "other.yaml", "--sample", 12)["better"] == "a"
    lose_the_memory(project)
    assert "No row has both" in call(project, "evaluate", "--reference-column", "japanese").output


@pytest.mark.parametrize(
    ("named", "prompts", "status"),
    [
        ({None: MINE}, [MINE] * 3, "ok"),
        ({1: MINE}, [MINE] * 3, "ok"),
        ({3: MINE}, [MINE] * 3, "ok"),
        ({1: MINE, 2: "別の訳。", 3: "別の訳。"}, [MINE, "別の訳。", "別の訳。"], "flagged"),
        ({1: MINE, 2: "別の訳。", 3: MINE}, [MINE, "別の訳。", MINE], "flagged"),
    ],
)
def test_a_pair_never_leaves_as_ok_with_two_prompts(project, named, prompts, status):
    asked, good, bad = sentences(3)
    project.set(columns=["prompt", "chosen", "rejected"], max_flagged_share=1)
    project.shard("a.parquet", prompt=[asked], chosen=[chat(asked, good)], rejected=[chat(asked, bad)])
    answers = [{"source": one, "translation": translate(one)} for one in (good, bad)]
    write(project, *answers, *({"source": asked, "translation": one, "occurrence": at} for at, one in named.items()))

    run_steps(project.settings())

    (row,) = project.rows()
    assert [row["chosen_ja"][0]["content"], row["prompt_ja"], row["rejected_ja"][0]["content"]] == prompts
    assert row["translation_status"] == status and ("pair: " in str(row["translation_notes"])) == (status != "ok")


@pytest.mark.parametrize(
    ("columns", "translations", "check"),
    [
        ({"a": "A pear.", "b": "An apple."}, ["果物。", "果物。"], "choices"),
        ({"chosen": "A pear.", "rejected": "An apple."}, ["果物。", "果物。"], "pair"),
        (
            {"chosen": "Human: Well?\n\nAssistant: A pear.", "rejected": "Human: Well?\n\nAssistant: No."},
            ["Human: それで？\n\nAssistant: 梨。", "Human: どう？\n\nAssistant: いいえ。"],
            "pair",
        ),
    ],
)
def test_row_checks_read_a_row_that_a_person_has_written_whole(project, columns, translations, check):
    project.set(columns=list(columns), max_flagged_share=1)
    project.shard("a.parquet", **{name: [text] for name, text in columns.items()})
    write(project, *({"source": a, "translation": b} for a, b in zip(columns.values(), translations, strict=True)))

    run_steps(project.settings())

    (row,) = project.rows()
    assert row["translation_status"] == "flagged" and row["translation_notes"][-1].startswith(f"{check}: ")


def test_a_digest_tells_rows_apart_by_their_existing_translation_and_that_of_the_source_names_both(project):
    project.set(existing={"columns": {"text": "japanese"}}, draft=None, max_flagged_share=1)
    project.shard("a.parquet", ["Is it heavy?"] * 2, japanese=["重いですか？", "それは重い？"])
    project.run()
    line = {"source": "Is it heavy?", "translation": MINE}

    write(project, line | {"row": ask(project, "rows", "--status", "ok")[1]["digest"]})
    run_steps(project.settings())
    assert project.column() == ["重いですか？", MINE]
    write(project, line | {"row": "b5bb75ace2ed3a0c"})
    run_steps(project.settings())
    assert project.column() == [MINE, MINE]
