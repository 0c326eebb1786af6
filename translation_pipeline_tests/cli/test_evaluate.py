import pytest
import sacrebleu

from translation_pipeline_tests.cli.commands import ask, call, mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate

pytestmark = pytest.mark.slow


def values(result):
    return {(one["system"], one["metric"]): one["value"] for one in result["scores"]}


def test_the_draft_is_scored_beside_the_refinement_as_sacrebleu_would(project):
    project.add_refiner()
    texts = sentences(30)
    drafts = [translate(text) for text in texts]
    references = [polish(draft) for draft in drafts]
    project.shard("a.parquet", texts, japanese=references)
    project.shard("0-without-references.parquet", texts[:2])
    project.run()

    result = ask(project, "evaluate", "--reference-column", "japanese")
    printed = call(project, "evaluate", "--reference-column", "japanese").stdout

    assert values(result) == pytest.approx(
        {
            ("draft", "chrF"): sacrebleu.corpus_chrf(drafts, [references]).score,
            ("draft", "BLEU"): sacrebleu.corpus_bleu(drafts, [references], tokenize="ja-mecab").score,
            ("refined", "chrF"): 100,
            ("refined", "BLEU"): 100,
        }
    )
    assert all(one["p_value"] < 0.05 for one in result["scores"] if one["system"] == "refined")
    assert "tok:ja-mecab" in printed and "refined 100.00" in printed and "p = 0.001" in printed


def test_failed_rows_count_as_empty_unless_skipped(project):
    texts = mixed_texts(project)
    project.shard("b.parquet", texts[2:])
    project.shard("a.parquet", [*texts[:2], None])
    project.run()
    references = [*map(translate, texts[:2]), "空", translate(texts[2]), "", texts[4], translate(texts[5])]
    (file := project.folder / "references.txt").write_text("\r\n".join(references))

    counted = ask(project, "evaluate", "--reference-file", file)
    skipped = ask(project, "evaluate", "--reference-file", file, "--skip-failed")

    assert [counted[f"rows_{key}"] for key in ("scored", "failed", "without_text")] == [5, 1, 2]
    assert values(counted)["translation", "chrF"] < 90
    assert (skipped["rows_scored"], values(skipped)["translation", "chrF"]) == (4, 100)
    assert "Failed rows: 1, counted as empty" in call(project, "evaluate", "--reference-file", file).stdout
    assert ask(project, "evaluate", "--reference-file", file, "--max-rows", 2)["rows_scored"] == 2


def test_references_that_do_not_fit_are_refused(project):
    project.shard("a.parquet", sentences(2), japanese=["一", "二"], id=[1, 2])
    project.run()
    (file := project.folder / "references.txt").write_text("一\n")

    for words, message in (
        ([], "either --reference-column or --reference-file"),
        (["--reference-column", "japanes"], "did you mean 'japanese'"),
        (["--reference-column", "id"], "holds no text"),
        (["--reference-column", "japanese", "--column", "txt"], "did you mean 'text'"),
        (["--reference-file", file], "1 line (0 empty), but the output has 2 rows"),
        (["--reference-file", project.folder / "absent"], "Cannot read"),
    ):
        result = call(project, "evaluate", *words)
        assert result.exit_code == 2 and message in result.stderr


def test_empty_lines_are_passed_over_only_at_the_end_of_a_reference_file(project):
    project.shard("a.parquet", texts := sentences(2))
    project.run()
    file = project.folder / "references.txt"

    file.write_text("\n".join(map(translate, texts)) + "\n\n \n", "utf-8-sig")
    assert values(ask(project, "evaluate", "--reference-file", file))["translation", "chrF"] == 100

    file.write_text("\n\n".join(map(translate, texts)))
    assert "3 lines (1 empty)" in call(project, "evaluate", "--reference-file", file).stderr
