"""Chooses among the fields that hold prose, and finds a translation beside them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from translation_pipeline import languages
from translation_pipeline.corpus.fields import answers
from translation_pipeline.corpus.fields.paths import FieldSelector, cells, has_text, text_paths, top_column, values_at
from translation_pipeline.corpus.fields.shape import choices_among, is_prompt_name, position
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.errors import TextError
from translation_pipeline.quality import language_id
from translation_pipeline.settings.source import KeepSettings
from translation_pipeline.text import SegmentOptions, segment_text
from translation_pipeline.text.protect.hiding import without_reasoning

_ROWS_READ, _ROWS_SEARCHED, _MANY_KEYS = 60, 2000, 5
_TWO_LETTERS = re.compile(r"[^\W\d_]{2}")
_SIDE = re.compile(r"(?:in)?correct|right|wrong|best|chosen|rejected|positive|negative|\d+|(?<=_)[a-j]$|s$|_", re.I)
_NOT_PROSE = re.compile(r"(?:^|[._])(?:tests?|test_list|test_cases?|code|default|enum|const|canonical_solution)$", re.I)
_LEAST_PROSE = 0.1  # of a field's characters


class FirstRows:
    def __init__(self, shard: Shard) -> None:
        self.schema = shard.layout.schema
        batch = next(shard.batches(), None)
        self._columns = {name: cells(batch.rows.column(name)[:_ROWS_SEARCHED]) for name in self.schema.names if batch}

    def texts(self, path: str, keep: KeepSettings | None = None) -> Iterator[str]:
        column = top_column(path, self._columns) or path
        for cell in self._columns.get(column, [])[:_ROWS_READ]:
            with suppress(TextError):
                yield from (text.value for text in FieldSelector(column, [path], keep).texts(cell))

    def prose_share(self, path: str, options: SegmentOptions) -> float:
        texts = [text[:5000] for text in self.texts(path)]
        with suppress(TextError):
            prose = sum(len(segment.text) for text in texts for segment in segment_text(text, options).segments)
            return prose / sum(map(len, texts)) if any(texts) else 1
        return 1

    def word_answers(self) -> list[str]:
        """The fields of short answers that have words in any row."""
        found = (one for name, own in self._columns.items() for one in answers.fields(own, name))
        return list(dict.fromkeys(path for path, text in found if answers.is_answer(path) and answers.is_words(text)))

    def has_words(self, path: str) -> bool:
        return any(map(_TWO_LETTERS.search, self.texts(path)))

    def has_reasoning(self, path: str) -> bool:
        texts = list(self.texts(path))
        return texts != list(map(without_reasoning, self.texts(path, KeepSettings(reasoning=True))))

    def sample(self, column: str) -> str:
        return " ".join(
            one[:300] for one in values_at(self._columns.get(column, [])[:_ROWS_READ], "") if isinstance(one, str)
        )[:5000]


def chosen_fields(paths: list[str], rows: FirstRows, language: str) -> tuple[list[str], list[str], bool]:
    """The prose, with word answers, choices and siblings; the code and tests; and whether a task is in comments."""
    options, chosen, needs_comments = SegmentOptions(language, language, "markdown", 1200), [], False
    paths = _with_wildcards(paths)
    for path in (path for path in paths if not (_NOT_PROSE.search(path) or answers.is_checker(path.partition(".")[0]))):
        is_code = rows.prose_share(path, options) < _LEAST_PROSE
        is_task = is_code and (is_prompt_name(path) or path == "text")
        in_comments = is_task and rows.prose_share(path, replace(options, translates_comments=True)) >= _LEAST_PROSE
        # A model's answer may be code in most rows, and words in some.
        chosen += [path] * (not is_code or in_comments or (position(path) == 3 and rows.prose_share(path, options) > 0))
        needs_comments |= in_comments
    choices = choices_among(
        frozenset(one.name for one in rows.schema if has_text(one.type) and not one.type.num_fields)
    )
    if any(map(rows.has_words, choices)):
        chosen += [name for name in rows.schema.names if name in choices and not name.lower().endswith(("id", "label"))]
    chosen += [one for one in rows.word_answers() if not any(f"{one}.".startswith(f"{own}.") for own in chosen)]
    families = {_SIDE.sub("", path) for path in chosen}
    every = (path for field in rows.schema for path in text_paths(field.type, field.name))
    chosen += [path for path in every if _SIDE.sub("", path) in families and rows.has_words(path)]
    return list(dict.fromkeys(chosen)), [path for path in paths if path not in chosen], needs_comments


def _with_wildcards(paths: list[str]) -> list[str]:
    """Many paths that differ in one key become one."""
    patterns: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        steps = path.split(".")
        for at in range(1, len(steps)):
            patterns[".".join([*steps[:at], "*", *steps[at + 1 :]])].append(path)
    most, own = max(patterns.items(), key=lambda each: len(each[1]), default=("", []))
    return (
        _with_wildcards(list(dict.fromkeys(most if path in own else path for path in paths)))
        if len(own) >= _MANY_KEYS
        else paths
    )


@dataclass(frozen=True)
class Bilingual:
    source_lang: str
    target_lang: str
    columns: dict[str, str]  # each source column's translation


def bilingual(rows: FirstRows, source_lang: str | None, target_lang: str | None) -> Bilingual | None:
    """By names such as `question` and `question_ja`, `question_en` and `question_ja`, or `en` and `ja`."""
    stems: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name in (name for name in rows.schema.names if rows.sample(name).strip()):
        stem, _, suffix = name.rpartition("_")
        code = _language(suffix, rows.sample(name))
        stems[stem if code else name][code or ""] = name
    found: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for own in (own for own in stems.values() if len(own) > 1):
        source = next(code for code in (source_lang, "", "en", *own) if code in own)
        for code in (code for code in own if code not in (source, "") and target_lang in (None, code)):
            found[source, code][own[source]] = own[code]
    if not found:
        return None
    (source, target), columns = max(found.items(), key=lambda each: (len(each[1]), each[0][1] == "ja"))
    source = source or source_lang or language_id.identified(" ".join(map(rows.sample, columns)))
    return Bilingual(source, target, columns) if source != target else None


def _language(suffix: str, sample: str) -> str | None:
    """`user_id` is not in Indonesian, so the text must be in the language that its name gives."""
    with suppress(ValueError):
        code = languages.normalise({"jp": "ja"}.get(suffix.lower(), suffix)) if len(suffix) in (2, 5) else None
        script = code and languages.script(code)
        is_own = (
            code
            and script
            and (
                language_id.identified(sample) == languages.base(code)
                or (script != "Latn" and language_id.has_own_letters(sample, script))
            )
        )
        return code if is_own else None
    return None
