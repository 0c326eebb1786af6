"""Errors flag a row, and doubts do so by their share."""

import pytest

import translation_pipeline
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

PARAGRAPHS = [f"{one} {other}" for one, other in zip(sentences(50), sentences(50, 100), strict=True)]


def cut(paragraph):
    """It keeps both numbers, and stops in mid-sentence."""
    return "週" + "と".join(word for word in paragraph.split() if word.isdigit()) + "の"


@pytest.fixture(autouse=True)
def _bad_rows_fail_no_run(project):
    project.set(max_flagged_share=1, draft={"pack": "row", "inline": "visible"})


ROWS = {
    "two doubts among 50": (50, {3: cut, 20: cut}, "ok"),
    "one doubt among 5": (5, {3: cut}, "flagged"),
    "a third cut short": (50, dict.fromkeys(range(0, 50, 3), cut), "flagged"),
    "one paragraph in English": (50, {3: str}, "flagged"),
    "one changed number": (50, {30: lambda one: translate(one).replace("130", "310")}, "flagged"),
}


def test_a_rows_status_agrees_with_check(project):
    pairs = [
        (
            "\n\n".join(PARAGRAPHS[:count]),
            "\n\n".join(spoilers.get(at, translate)(PARAGRAPHS[at]) for at in range(count)),
        )
        for count, spoilers, _ in ROWS.values()
    ]
    project.set(draft=None, existing={"columns": {"text": "old"}})
    project.shard("a.parquet", [one for one, _ in pairs], old=[one for _, one in pairs])

    project.run()

    expected = [status for *_, status in ROWS.values()]
    assert project.column("translation_status") == expected
    assert ["flagged" if translation_pipeline.check(*pair) else "ok" for pair in pairs] == expected
    assert (
        "cut_off: the reply stops in mid-sentence (cleared by its small share of the row)"
        in project.column("translation_notes")[0]
    )


def test_a_stored_finding_keeps_its_kind(project):
    project.set(draft={"pack": False})
    project.server.script(
        {"contains": "week 3 ", "reply": cut(sentences(1, 3)[0])},
        {"contains": "week 60 ", "reply": translate(sentences(1, 61)[0])},
    )
    project.shard("a.parquet", ["\n\n".join(sentences(20, first)) for first in (0, 50)])

    project.run()

    assert project.column("translation_status") == ["ok", "flagged"]
    assert project.server.asked().count(sentences(1, 3)[0]) > 1  # a doubt is still repaired
