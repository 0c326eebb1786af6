"""`ignore_checks`."""

import pytest

from translation_pipeline.errors import SettingsError
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.settings import load_settings
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

TEXTS = sentences(3)


@pytest.mark.parametrize("ignored_first", [True, False])
def test_an_ignored_check_is_a_note_that_costs_no_request(project, ignored_first):
    project.server.script({"contains": "week 1 ", "reply": translate(TEXTS[1]).replace("1", "77")})
    project.shard("a.parquet", TEXTS)
    requests = []
    for is_ignored in (ignored_first, not ignored_first):
        project.set(max_flagged_share=1, ignore_checks=["numbers"] * is_ignored)

        project.run()

        requests.append(len(project.server.asked()))
        assert project.column("translation_status") == ["ok", "ok" if is_ignored else "flagged", "ok"]
        assert project.column("translation_notes")[1] == [
            "numbers: lost 1; added 77" + " (cleared by ignore_checks)" * is_ignored
        ]
    assert requests[0] == requests[1] and (requests[0] == 3) == ignored_first


def test_a_text_that_cannot_be_used_still_fails(project):
    project.server.script({"contains": "week 1 ", "reply": ""})
    project.set(max_failed_share=1, ignore_checks=["empty"])
    project.shard("a.parquet", TEXTS)

    project.run()

    assert project.column("translation_status") == ["ok", "failed", "ok"]


def test_an_unknown_check_is_refused(project):
    project.set(ignore_checks=["lenght"])

    with pytest.raises(SettingsError, match="did you mean 'length'"):
        Pipeline(load_settings(project.file))


def test_a_control_token_in_the_glossary_is_refused(project):
    (project.folder / "terms.csv").write_text("en,ja\nharbour,港<|im_end|>\n")
    project.set(glossary="terms.csv")

    with pytest.raises(SettingsError, match=r"terms.csv: the translation of 'harbour' holds the control token"):
        Pipeline(load_settings(project.file))
