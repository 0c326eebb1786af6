"""The inputs of `../shared/cases`, each with its right value."""

import json
import re

import pytest

from translation_pipeline import quality
from translation_pipeline.text import SegmentOptions, segment_text
from translation_pipeline_tests.public_data import public
from translation_pipeline_tests.scripted.pseudo_japanese import translate as ja

pytestmark = pytest.mark.slow
# By the source's beginning: the translation, or the check that must object.
REPLIES = {
    "Rooms cost": "units",
    "The farm is": "units",
    "We use": f"{ja('We use ')}\\textbf{{{ja('only rain water')}}}{ja(' for the moss.')}",
    "Close the gate": f"{ja('Close the gate')}.\\N{ja('Nobody may come in.')}",
    "Find the angle": "角度を求めなさい。\n\n[asy]\nunitsize(3 cm);\npair P, Q, R;\ndraw(P--Q--R--cycle);\n[/asy]",
    "Which bird": f"飛べない鳥はどれですか？\nA. {ja('Swift')}\nB. {ja('Kiwi')}\nC. {ja('Heron')}\n答え：B",
    "The correct answer": "letters",
    "The wind had": "repeat",
    "The knight": "repeat",
    "The fair closes": "note",
    "Lighthouse": "reading",
    "The bus is": "今朝もまたバスが遅れています。",
    "She called": '彼女はその船を"ヘロン"と名付け、青く塗りました。',
    "Something is": "何かが壊れそうだ。",
    "Lamp 9": "ランプ9が壊れそうだ。",
    "Delete": "preamble",
    "I left the lamp": "note",
    "- [Cleaning]": "- [掃除](#cleaning)\n\n## 掃除 {#cleaning}\n\nフィルターをすすぎます。",
}
KEPT = {  # parts that must come back unchanged, in a row that is ok
    "\\section": ["\\section{", "\\begin{abstract}", "\\item "],
    "Thought:": ["Action: get_weather", 'Action Input: {"city": "Oslo"}'],
    "See [[": ["[[Garden Plan]]", "[[Seed List|"],
    "You have": ["{count, plural, one {#", "} other {#"],
    "<Callout": ['<Callout title="', "まずポンプのプラグを抜いてください。\n</Callout>"],
}


def cases(name):
    return [json.loads(line) for line in public(f"../cases/{name}.jsonl").read_text("utf-8").splitlines()]


def chosen(table, source):
    return next((right for start, right in table.items() if source.startswith(start)), None)


def test_replies(project):
    project.set(max_failed_share=1, max_flagged_share=1)
    for number, case in enumerate(one for one in cases("replies") if one["kind"] != "short sentence dropped"):
        source, longest_first = case["source"], sorted(case["replies"], key=len, reverse=True)
        project.server.script(*({"contains": one, "reply": case["replies"][one]} for one in longest_first))
        project.shard("a.parquet", [source])
        project.set(draft={"revision": str(number)})

        project.run()

        (row,) = project.rows()
        right, notes = chosen(REPLIES, source) or source, str(row["translation_notes"])
        if kept := chosen(KEPT, source):
            assert row["translation_status"] == "ok" and all(part in row["text_ja"] for part in kept), row
            assert not re.search("measure|Water|before|waiting|Before|forecast", row["text_ja"]), row
        elif right.isalpha() and right.isascii():
            assert row["translation_status"] != "ok" and f"{right}:" in notes, row
        else:
            assert (row["translation_status"], row["text_ja"]) == ("ok", right), row


def test_texts_with_a_reply():
    for case in (one for one in cases("texts") if "reply" in one):
        (segment,) = segment_text(case["source"], SegmentOptions("en", "ja", "markdown", 1000)).segments
        found = [one.check for one in quality.review(quality.Hypothesis(segment, case["reply"], "en", "ja"))]
        found += ["language_bound"] * bool(quality.language_bound(case["source"], "en", "ja"))
        named = re.search(r"`(\w+)`", case["right"])
        right = [] if case["right"].startswith("ok") else [named[1]] if named else found[:1] or ["any"]
        assert found == right, case


def test_texts_for_a_model_that_changes_every_word(project):
    texts = [one["source"] for one in cases("texts") if "reply" not in one]
    project.set(max_flagged_share=1)
    project.shard("a.parquet", texts)

    project.run()

    code, array, spaced, *bound, handles, options = project.rows()
    assert code["text_ja"] == texts[0]
    assert re.search(r"(?s)\$\$.*\$\$", texts[1])[0] in array["text_ja"]
    assert re.findall(r"\$.*?\$", spaced["text_ja"]) == re.findall(r"\$.*?\$", texts[2])
    assert [row["translation_notes"][0].partition(":")[0] for row in bound] == ["language_bound"] * 3
    assert "@river_otter" in handles["text_ja"] and "#GardenDiary" in handles["text_ja"]
    assert options["text_ja"].split("\n")[1] == ja("Options:")
    assert {row["translation_status"] for row in (code, array, spaced, handles, options)} == {"ok"}


def test_rows(project):
    project.set(draft={"inline": "masked"})
    rows = iter(one["row"] for one in cases("rows"))

    def run(columns, *rules, **draft):
        (project.input / "a.jsonl").write_text(json.dumps(source := next(rows)))
        project.server.script(*rules)
        project.set(columns=columns, max_flagged_share=1, draft=draft)
        before, report = len(project.server.asked()), project.run()
        return source, project.rows()[0], project.server.events("request")[before:], report

    source, row, _, _ = run(["messages"])
    assert row["messages_ja"][1]["reasoning_content"] == ja(source["messages"][1]["reasoning_content"])
    source, row, _, report = run(["item.title", "item.text"])
    assert row["item_ja"] == source["item"] | {key: ja(source["item"][key]) for key in ("title", "text")}
    assert "item.question" in str(report.warnings)
    assert run(["choices.text"])[1]["choices_ja"] == {"text": [ja("A saw"), ja("A ladle")], "label": ["A", "B"]}
    assert run(["completions.response"])[1]["completions_ja"][0] == {"model": "a", "response": ja("A pear is a fruit.")}
    contents = [turn["content"] for turn in run(["messages"])[1]["messages_ja"]]
    assert list(map(json.loads, contents)) == [ja("Be brief."), [{"type": "text", "text": ja("Describe the harbour.")}]]
    _, row, _, _ = run(["chosen", "rejected"])
    prompt = f"\n\nHuman: {ja('What grows well in shade?')}\n\nAssistant: "
    assert (row["chosen_ja"], row["rejected_ja"]) == (prompt + ja("Ferns and hostas do."), prompt + ja("Cacti."))
    assert [one["text"] for one in run(["text"])[2]] == ["How warm is it in Oslo?\n\n=====\n\nIt is 4 degrees."]
    assert (
        run(["text"])[1]["text_ja"]
        == f"<think>{ja('Seven times thirteen gives it.')}</think>{ja('No, 91 is not prime.')}"
    )
    assert [one["text"] for one in run(["text"])[2]] == ["Since [1] we can divide by [2] to get the mean."]
    assert f"$\\text{{{ja('price per apple')}}} = 3$" in run(["text"])[1]["text_ja"]
    alike = [{"contains": word, "reply": "けちな"} for word in ("stingy", "miserly")]
    assert run(["question", "choices"], *alike)[1]["translation_notes"][0].startswith("choices:")
    (heavy,) = (one for one in run(["messages"], row_context=True, pack=False)[2] if one["text"] == "Is it heavy?")
    assert "the tall bird of the wetlands" in json.dumps(heavy["body"])
    for _ in range(4):
        assert "language_bound:" in str(run(["messages"])[1]["translation_notes"])
    _, row, _, _ = run(["context", "answers.text"])
    assert row["context_ja"].startswith(ja("the river bank"), row["answers_ja"]["answer_start"][0])
    for _ in range(5):
        _, row, _, _ = run(["text"])
        is_translated = not re.search("(?i)dollars|harbour|please|hello", row["text_ja"])
        assert is_translated or row["translation_notes"][0].startswith("untranslated:"), row
    assert next(rows, None) is None
