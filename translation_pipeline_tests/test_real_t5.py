"""The CPU default with the real t5-small."""

import itertools
from pathlib import Path

import pytest
import sacrebleu

from translation_pipeline.profiles import starter_files
from translation_pipeline.serving.ctranslate2_server.t5_conversion import converted_t5
from translation_pipeline_tests.project import CLI
from translation_pipeline_tests.public_data import ntrex, public

ROOT = Path(__file__).parents[1]


@pytest.fixture
def project(project):
    project.file.write_text(starter_files("cpu")["translation.yaml"])
    return project


def test_the_checkouts_files_are_those_that_init_writes():
    assert {name: (ROOT / name).read_text() for name in starter_files("cpu")} == starter_files("cpu")


@pytest.mark.integration
def test_init_and_run_translate_the_sample_in_an_empty_folder(project, tmp_path):
    (folder := tmp_path / "empty").mkdir()
    here = {"cwd": folder, "env": {"TRANSLATION_CONFIG": ""}}
    project.call(*CLI, "init", **here)

    status, printed = project.call(*CLI, "run", **here)

    assert status == 0 and "12 ok" in printed and "tokens/s" in printed, printed
    project.output = folder / "translated"
    assert "Brücke" in project.column("text_de")[3] and "```sh\nmake install\n```" in project.column("text_de")[6]


@pytest.mark.integration
def test_a_letter_that_t5_cannot_write_flags_the_row(project):
    project.shard("a.parquet", ["We bought 12 apples."])
    project.run({"draft": {"sampling": {"top_k": 1}}})  # or a repair could find other words by chance

    (row,) = project.rows()
    assert row["translation_status"] == "flagged" and "12 \ufffdpfel" in row["text_de"]


@pytest.mark.integration
def test_a_folder_that_is_already_a_ctranslate2_model_is_served(project):
    project.file.write_text(
        project.file.read_text().replace("google-t5/t5-small", str(converted_t5("google-t5/t5-small")))
    )
    project.shard("a.parquet", ["The house is small."])
    project.run()

    assert project.column("text_de") == ["Das Haus ist klein."]


@pytest.mark.ntrex
@pytest.mark.timeout(1800)
def test_ntrex_scores_as_the_model_does_by_line_and_by_document(project):
    english, german = ntrex("en"), ntrex("de")
    for first in range(0, len(english), 500):
        project.shard(f"lines-{first:04}.parquet", english[first : first + 500])
    assert project.run().status == "succeeded"
    assert chrf(project.column("text_de"), german) >= 53

    ids = public("ntrex/DOCUMENT_IDS.tsv").read_text().splitlines()
    documents = [[line for line, _ in group] for _, group in itertools.groupby(enumerate(ids), lambda pair: pair[1])]
    project.shard("documents.parquet", [" ".join(english[line] for line in lines) for lines in documents])
    project.run()

    translations = [row["text_de"] for row in project.rows("documents.parquet")]
    assert len(translations) == 123
    assert chrf(translations, [" ".join(german[line] for line in lines) for lines in documents]) >= 60.8


def chrf(translations, references):
    score = sacrebleu.corpus_chrf([text or "" for text in translations], [references]).score
    print(f"chrF {score:.1f} on {len(references)} texts, of which {translations.count(None)} failed")
    return score
