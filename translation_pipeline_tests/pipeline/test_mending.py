"""A finding on an existing translation may mean that it stands in the wrong place."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchmarks.existing import is_flagged
from benchmarks.mending import measure, rows, spoiled_rows

pytestmark = pytest.mark.slow
SPIDER = {
    "How many legs does a spider have?": "クモの足は何本ありますか？",
    "The answer is 8.": "答えは8です。",
}
DOG = {
    "How many legs does a dog have?": "犬の足は何本ありますか？",
    "The answer is 4.": "答えは4です。",
}
BAKERY = {
    "When does the bakery near the station open?": "駅の近くのパン屋はいつ開きますか？",
    "The bakery sells 120 loaves of bread every morning.": "そのパン屋は毎朝120個の食パンを販売しています。",
}
FERRY = {
    "Which ferry goes to the northern island?": "北の島へ行くフェリーはどれですか？",
    "The blue ferry leaves the harbour 35 times a week.": "青いフェリーは週に35回、港を出発します。",
}
ALL = SPIDER | DOG | BAKERY | FERRY


@pytest.fixture
def join(project):
    """Gives the rows these translations, by order."""
    (project.folder / "japanese").mkdir()
    (project.folder / "terms.csv").write_text("en,ja\nvolcano,火山\n")
    project.set(columns=["question", "answer"], existing={"input": "japanese"}, glossary="terms.csv")
    project.set(draft={"pack": "row", "inline": "visible"}, max_flagged_share=1)
    project.server.script(dictionary=ALL)

    def write(sources, translations):
        for folder, own in (("corpus", sources), ("japanese", translations)):
            table = pa.table(list(zip(*own, strict=True)), ["question", "answer"])
            pq.write_table(table, project.folder / folder / "a.parquet")

    return write


def written(project):
    return [[row["question_ja"], row["answer_ja"]] for row in project.rows()]


def test_exchanged_rows_are_translated_afresh_in_one_server_life(project, join):
    join([SPIDER, DOG, BAKERY, FERRY], [one.values() for one in (DOG, SPIDER, FERRY, BAKERY)])

    report = project.run()

    assert written(project) == [list(one.values()) for one in (SPIDER, DOG, BAKERY, FERRY)] and report.rows.ok == 4
    assert project.column("translation_notes")[0] == ["mended: misplaced [question]", "mended: numbers [answer]"]
    assert len(project.server.events("start")) == 1 and sorted(project.server.asked()) == sorted(ALL)
    assert report.stages["draft"].segments == 8 and not project.run().shards.written


def test_a_row_stays_flagged_until_the_rest_of_it_is_translated(project, join):
    join([BAKERY], [FERRY.values()])
    project.server.script({"contains": "When does", "status": 400}, dictionary=ALL)

    project.run()

    assert project.column("translation_status") == ["flagged"]
    assert "reverted: the existing translation stands (server" in str(project.column("translation_notes"))
    project.server.script(dictionary=ALL)
    assert project.run().rows.ok == 1 and written(project) == [list(BAKERY.values())]


def test_a_wrong_number_in_other_words_costs_one_request(project, join):
    question, answer = "駅前のベーカリーの開店は何時ですか。 ", "このパン屋では毎朝、食パンを150個販売する。"
    join([BAKERY], [[question, answer]])

    assert project.run().rows.ok == 1
    assert project.server.asked() == list(BAKERY)[1:] and written(project) == [[question, list(BAKERY.values())[1]]]


def test_another_rows_code_is_not_just_put_back(project, join):
    code = "\n\n```python\ndef {}(a, b):\n    return a {} b\n```".format
    (question, japanese), *_ = BAKERY.items()
    join([[question, question + code("add", "+")]], [[japanese, next(iter(FERRY.values())) + code("sub", "-")]])

    assert project.run().rows.ok == 1 and written(project) == [[japanese, japanese + code("add", "+")]]


@pytest.mark.parametrize("system", [None, "GPT-4"])
def test_mending_makes_no_spoiled_row_wrong_and_ok(project, system):
    found = measure(project, rows(system, held_out=False)[:: 8 if system is None else 3])

    for name, own in found.items():
        assert own["wrong after"] <= own["wrong before"] and not own["unexplained"], name
        assert own["right after"] + own["wrong after"] >= 0.9 * own["rows"], name
    assert found["one wrong number"]["local"] >= 0.8 * found["one wrong number"]["rows"] > 0


@pytest.mark.parametrize("spoiler", ["a paragraph dropped", "a paragraph added"])
def test_a_lost_or_added_paragraph_is_flagged_without_a_model(spoiler):
    cases = [(row, texts) for name, row, texts in spoiled_rows(rows(None, held_out=False)) if name == spoiler]

    flagged = [is_flagged("\n\n".join(one.source for one in row[1:]), "\n\n".join(own[1:])) for row, own in cases]

    assert sum(flagged) >= 0.96 * len(flagged) > 100
