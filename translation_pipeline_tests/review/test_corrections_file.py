"""Which line of the corrections file applies to which text."""

import json

from translation_pipeline.corpus.corrections import Corrections, effect, row_digest
from translation_pipeline.corpus.fields.paths import FieldSelector
from translation_pipeline.corpus.fields.selection import SourceCell, SourceRow


def row_of(**columns):
    selectors = {name: FieldSelector(name) for name in columns}
    return SourceRow(
        {name: SourceCell(columns[name], one, one.texts(columns[name])) for name, one in selectors.items()}
    )


def winners(tmp_path, row, *lines):
    (file := tmp_path / "corrections.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return Corrections(file, "ja").of_texts(row)


def test_a_line_applies_to_all_equal_texts_unless_it_names_one_with_its_twins(tmp_path):
    row = row_of(b=["Yes.", "No.", "Yes."], a="Yes.")
    every, second = (
        {"source": "Yes.", "translation": "はい。"},
        {"source": "Yes.", "translation": "ええ。", "occurrence": 2},
    )

    def applied(*lines):
        return {place: one.translation for place, one in winners(tmp_path, row, *lines).items()}

    assert applied(second | {"row": row_digest(row), "occurrence": 3}) == {("b", 2): "ええ。"}
    assert applied(every, second) == {("a", 0): "ええ。", ("b", 0): "ええ。", ("b", 2): "はい。"}
    assert applied(second, every | {"occurrence": 1}) == {("a", 0): "はい。", ("b", 0): "ええ。"}
    assert set(applied(second, every).values()) == {"はい。"}
    assert applied(second | {"occurrence": 4}) == applied(second | {"row": "another"}) == {}


def test_the_effect_of_a_released_line_stays_and_an_occurrence_changes_it(tmp_path):
    row, line = row_of(text=["Yes.", "Yes."]), {"source": "Yes.", "translation": "はい。"}

    lines = line, line | {"occurrence": 1}, line | {"occurrence": 2}
    effects = [effect(winners(tmp_path, row, one).values()) for one in lines]

    assert effects[0] == "01cbbf982f9e4d3c" and len(set(effects)) == 3
