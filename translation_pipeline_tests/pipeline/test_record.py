"""The output is the record. Each run here begins with the memory deleted."""

import json
import shutil

import pyarrow.parquet as pq
import pytest

from translation_pipeline import quality
from translation_pipeline.errors import SettingsError
from translation_pipeline_tests.cli.commands import FLAGGED, ask, call, mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate
from translation_pipeline_tests.scripted.server import verdict

pytestmark = pytest.mark.slow
NEW = "A zebra sleeps under the tall tree every night."


def turns(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def with_call(one, two):
    arguments = json.dumps({"title": "Buy fresh bread"})
    calls = [{"type": "function", "function": {"name": "add_note", "arguments": arguments}}]
    called = {"role": "assistant", "content": None, "tool_calls": calls}
    result = {"role": "tool", "content": json.dumps({"id": "n_1", "message": "The note is saved for later."})}
    return {"messages": [*turns(f'Make a note called "Buy fresh bread" for me.\n\n{one}', two), called, result]}


def with_links(one, two):
    problem, solution = f'{one}\n\nThen print "Yes" at the end.', f"{two}\n\nSo the way is $\\boxed{{east}}$ again."
    return {"problem": problem, "solution": solution, "answer": "east", "tests": {"outputs": ["Yes"]}}


SHAPES = {
    "document": lambda one, two: {"text": f"# A guide\n\n{one}\n\n```sh\nls\n```\n\n- **Use** `ls`, $x$.\n- {two}"},
    "columns": lambda one, two: {"question": one, "answer": two},
    "chat": lambda one, two: {"messages": turns(one, two)},
    "pair": lambda one, two: {"chosen": turns(one, two), "rejected": turns(one, "I do not know the way there.")},
    "call": with_call,
    "links": with_links,
}


def write(project, **shards):
    shutil.rmtree(project.input)
    project.input.mkdir()
    for name, rows in shards.items():
        (project.input / f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def rerun(project, overrides=None):
    """What each server was asked."""
    shutil.rmtree(project.output / "_memory")
    before = [len(server.asked()) for server in project.servers]
    project.run(overrides)
    return [server.asked()[count:] for server, count in zip(project.servers, before, strict=True)]


def fresh(project, name="a.parquet"):
    project.run({"output": str(project.folder / "fresh")})
    return pq.read_table(project.folder / "fresh" / name).to_pylist()


@pytest.fixture(params=SHAPES)
def shaped(project, request):
    """Four finished rows of one shape, of which the last is flagged."""
    project.shape, texts = SHAPES[request.param], [*sentences(7), FLAGGED]
    project.source = [project.shape(*texts[at : at + 2]) for at in range(0, 8, 2)]
    project.server.script({"contains": "parrot", "reply": "{text}"})
    project.columns = [name for name in project.source[0] if name != "tests"]
    project.set(columns=project.columns, max_flagged_share=1)
    write(project, a=project.source)
    assert project.run().rows.flagged == 1
    return project


def test_no_change_of_wording_checks_or_unused_terms_requests_anything(shaped, monkeypatch):
    before = shaped.rows()
    shaped.set(draft={"pack": False, "inline": "masked", "segment_chars": 40})
    assert ask(shaped, "plan")["stale_shards"] == []

    (shaped.folder / "terms.csv").write_text("en,ja\nzebra,シマウマ\n")
    shaped.set(glossary="terms.csv")
    assert not any(rerun(shaped)) and shaped.rows() == before
    monkeypatch.setattr(quality, "VERSION", quality.VERSION + 1)
    assert not any(rerun(shaped)) and shaped.rows() == before


def test_rows_that_move_stand_and_an_edit_requests_only_its_segment(shaped):
    (first, second, third, last), before = shaped.source, shaped.rows()

    write(shaped, b=[last, first], c=[third, second])
    assert not any(rerun(shaped))
    assert shaped.rows("b.parquet") + shaped.rows("c.parquet") == [before[at] for at in (3, 0, 2, 1)]

    (shaped.output / "a.parquet").unlink()
    write(shaped, b=[second, last], c=[third, shaped.shape(sentences(1)[0], NEW)])
    assert rerun(shaped)[0] == [NEW]
    assert shaped.rows("b.parquet") == [before[1], before[3]]
    assert shaped.rows("c.parquet") == fresh(shaped, "c.parquet")


def test_a_changed_term_requests_only_its_segments(shaped):
    (shaped.folder / "terms.csv").write_text(f"en,ja\nweek 2,{translate('week 2')}\n")
    shaped.set(glossary="terms.csv")

    assert rerun(shaped)[0] == [sentences(3)[2]]
    assert shaped.rows() == fresh(shaped)


def test_added_stages_read_the_written_drafts_and_their_results_then_stand(shaped, monkeypatch):
    drafts = shaped.rows()
    for add, server in ((shaped.add_scorer, 1), (shaped.add_refiner, 2), (shaped.add_judge, 3)):
        add()
        asked = rerun(shaped)
        assert asked[server] and not asked[0] and not (server == 3 and any(asked[:3]))
    before = shaped.rows()
    for old, new in zip(drafts, before, strict=True):
        assert all(new[f"{name}_ja_draft"] == old[f"{name}_ja"] for name in shaped.columns)
    assert before[:3] != drafts[:3] and [row["translation_status"] for row in before[:3]] == ["ok"] * 3

    monkeypatch.setattr(quality, "VERSION", quality.VERSION + 1)
    assert not any(rerun(shaped)) and shaped.rows() == before
    write(shaped, b=shaped.source)
    assert not any(rerun(shaped)) and shaped.rows("b.parquet") == before


def test_a_stages_recipe_redoes_it_and_the_later_ones_and_the_plan_names_the_value(project):
    project.add_refiner()
    project.shard("a.parquet", sentences(2))
    project.run()

    project.set(refine={"style": "です・ます"})
    (stale,) = ask(project, "plan")["stale_shards"]
    assert 'refine.style changed from its default to "です・ます"' in stale["reason"]
    assert [len(own) for own in rerun(project)] == [0, 0, 2, 0]

    project.set(draft={"sampling": {"temperature": 0.3}})
    assert "draft.sampling.temperature changed from its default to 0.3" in call(project, "status").output
    assert [len(own) for own in rerun(project)] == [2, 0, 2, 0]


def test_the_footer_holds_the_recipe_the_glossary_and_the_release(project):
    (project.folder / "terms.csv").write_text("en,ja\nzebra,シマウマ\n")
    project.set(glossary="terms.csv", draft={"instructions": "Be plain.", "segment_chars": 500})
    project.shard("a.parquet", sentences(1))
    project.run()

    footer = json.loads(pq.read_metadata(project.output / "a.parquet").metadata[b"translation_pipeline"])

    draft = {"model": "test/drafter", "prompt": "chat", "template": "{text}", "instructions": "Be plain."}
    assert footer["recipe"] == {"source_lang": "en", "target_lang": "ja", "stages": {"draft": draft}}
    assert footer["glossary"] == [["zebra", "シマウマ"]] and footer["release"] in call(project, "--version").output


def test_a_new_check_flags_a_written_text_and_leaves_it(project, monkeypatch):
    project.set(max_flagged_share=1)
    project.shard("a.parquet", texts := sentences(2))
    with monkeypatch.context() as blind:
        blind.setattr(quality, "review", lambda *_: ())
        blind.setattr(quality, "VERSION", 0)
        project.server.script({"contains": "week 1 ", "reply": "{text}"})
        project.run()

    assert not any(rerun(project))
    assert project.column() == [translate(texts[0]), texts[1]]
    assert project.column("translation_status") == ["ok", "flagged"]


def test_a_paragraph_whose_sentences_were_joined_is_never_cut_by_guess(project):
    one, two, three, four = sentences(4)
    joined = f"{translate(one)[:-1]}、{translate(two)}"
    project.server.script({"contains": one, "reply": joined})
    project.set(draft={"segment_chars": 160})
    project.shard("a.parquet", [f"{one} {two} {three} {four}"])
    project.run()
    before = project.rows()
    project.add_scorer()

    assert not rerun(project)[0] and project.column() == [before[0]["text_ja"]]

    project.shard("a.parquet", [f"{one} {two} {three} {NEW}"])
    rerun(project)
    assert project.column() == [joined + translate(f"{three} {NEW}")]


def test_only_a_failed_row_that_has_tries_left_is_requested(project):
    project.add_refiner()
    project.shard("a.parquet", texts := mixed_texts(project))
    project.run()
    before = project.rows()
    project.server.script()

    assert [len(own) for own in rerun(project)] == [1, 0, 1, 0]
    assert project.rows()[:5] == before[:5] and project.column()[5] == polish(translate(texts[5]))


def test_a_mended_text_stands(project):
    one, two = sentences(2)
    project.set(existing={"columns": {"text": "old"}})
    wrong = f"{translate(one)}\n\n{translate(two).replace('1', '8')}"
    project.shard("a.parquet", [f"{one}\n\n{two}"], old=[wrong])
    project.run()
    (before,) = project.rows()
    project.add_judge()

    assert not rerun(project)[0]
    assert project.rows()[0].items() >= before.items() and before["translation_notes"] == ["mended: numbers"]


def test_a_column_that_a_slip_removed_comes_back_with_no_request(project):
    project.set(columns=["question", "answer"])
    project.shard("a.parquet", question=sentences(2), answer=sentences(2, first=2))
    project.run()
    before = project.rows()

    assert not any(rerun(project, {"columns": ["question"]}))

    assert project.run().stages["draft"].requests == 0 and project.rows() == before


def test_another_language_is_refused_unless_all_is_redone(project):
    project.shard("a.parquet", sentences(1))
    project.run()
    before = project.rows()

    with pytest.raises(SettingsError, match=r"translations into ja.*another `output`.*--redo all"):
        project.run({"target_lang": "zh"})
    assert project.rows() == before

    project.run({"target_lang": "zh", "redo": "all"})
    assert project.rows()[0].keys() & {"text_ja", "text_zh"} == {"text_zh"}


def test_pairs_and_a_comparison_come_from_the_output(project):
    project.add_refiner()
    project.shard("a.parquet", texts := sentences(3))
    project.run()
    shutil.rmtree(project.output / "_memory")
    count = len(project.server.asked())

    ask(project, "export", project.folder / "pairs", "--pairs", "dpo", "--format", "jsonl")
    compared = ask(project, "compare", project.file, project.file)

    (file,) = (project.folder / "pairs/data").rglob("*.jsonl")
    pairs = [(one["chosen"], one["rejected"]) for one in map(json.loads, file.read_text().splitlines())]
    assert [[side[0]["content"] for side in pair] for pair in pairs] == [
        [polish(translate(one)), translate(one)] for one in texts
    ]
    assert compared["rows"] == 3 and len(project.server.asked()) == count


def correct(project, *texts):
    lines = [json.dumps({"source": one, "translation": f"私の訳{len(one)}です。"}) for one in texts]
    (project.folder / "corrections.jsonl").write_text("\n".join(lines))


def test_a_withdrawn_correction_does_not_pass_for_a_models_text(project):
    one, two = sentences(2)
    project.set(columns=["question", "answer"])
    project.shard("a.parquet", question=[one], answer=[two])
    correct(project, one, two)
    project.run()
    correct(project, one)

    assert rerun(project)[0] == [two] and project.column("answer_ja") == [translate(two)]


@pytest.mark.parametrize("stage", ["score", "judge"])
def test_correcting_the_only_bad_text_gives_what_a_fresh_folder_gives(project, stage):
    good, *_, bad, _ = mixed_texts(project)
    project.add_scorer() if stage == "score" else project.add_judge({"contains": bad, "reply": verdict(10)})
    project.set(columns=["question", "answer"])
    project.shard("a.parquet", question=[good], answer=[bad])
    assert project.run().rows.flagged == 1
    correct(project, bad)

    assert not rerun(project)[0]
    assert project.column("translation_status") == ["ok"] and project.rows() == fresh(project)


@pytest.mark.parametrize("other", [{"weight": 1, "name": "Aiko"}, {"weight": 0.5}, {"weight": "high"}])
def test_rows_stand_although_another_shard_has_widened_their_types(project, monkeypatch, other):
    one, two = ({"role": "user", "content": text} for text in sentences(2))
    write(project, a=[{"chat": [one | {"weight": 1}]}], b=[{"chat": [other | two]}])
    project.set(columns=["chat"])
    project.run()
    before = project.rows()

    monkeypatch.setattr(quality, "VERSION", quality.VERSION + 1)

    assert not any(rerun(project)) and project.rows() == before
