"""Human translations from the public data, as candidates that the checks should pass."""

import hashlib
import json
import re
from collections.abc import Iterator
from itertools import count, groupby
from pathlib import Path
from statistics import fmean
from typing import Any

from translation_pipeline.quality import Hypothesis
from translation_pipeline.text import Segment, SegmentOptions, segment_text
from translation_pipeline_tests.public_data import ntrex, public

_SPAN = re.compile(r"`[^`]+`|!?\[(?=[^\]]*\]\()|\]\((?:<[^>]*>|[^)]*)\)|<[^>]+>|\*\*|https?://[!-~]+")
_LINE_MARKUP = re.compile(r"^\s*(?:#+ |[-*>] |\d+\. |:{3,} ?\w*)+|\{#[^}]*\}")


def sentences(source_lang: str, target_lang: str) -> list[Hypothesis]:
    """NTREX, a sentence at a time."""
    pairs = zip(ntrex(source_lang), ntrex(target_lang), strict=True)
    return [Hypothesis(Segment(source), text, source_lang, target_lang) for source, text in pairs]


def paragraphs(source_lang: str, target_lang: str) -> list[Hypothesis]:
    """NTREX, three sentences of one document at a time."""
    documents = public("ntrex/DOCUMENT_IDS.tsv").read_text(encoding="utf-8").splitlines()
    source_gap, target_gap = ("" if language == "ja" else " " for language in (source_lang, target_lang))
    candidates = []
    for _, rows in groupby(zip(documents, sentences(source_lang, target_lang), strict=True), key=lambda row: row[0]):
        document = [candidate for _, candidate in rows]
        for start in range(0, len(document) - 2, 3):
            three = document[start : start + 3]
            source = source_gap.join(one.segment.text for one in three)
            text = target_gap.join(one.text for one in three)
            candidates.append(Hypothesis(Segment(source), text, source_lang, target_lang))
    return candidates


def word_problems(source_lang: str, target_lang: str) -> list[Hypothesis]:
    """MGSM's questions."""
    sources, texts = (
        public(f"mgsm/mgsm_{language}.tsv").read_text(encoding="utf-8").splitlines()
        for language in (source_lang, target_lang)
    )
    return [
        Hypothesis(Segment(source.split("\t")[0]), text.split("\t")[0], source_lang, target_lang)
        for source, text in zip(sources, texts, strict=True)
    ]


def is_held_out(name: str, one_in: int = 2) -> bool:
    """Splits documents or prompts into two fixed parts. Rules are tuned only on those that are not held out."""
    return hashlib.sha256(name.encode()).digest()[0] % one_in == one_in - 1


def wmt24(system: str, held_out: bool) -> list[Hypothesis]:
    """WMT24's paragraphs with one system's Japanese, or with the human translation if `system` is "reference"."""
    return [
        Hypothesis(Segment(row["source"]), row.get(system) or row["systems"][system], "en", "ja")
        for row in public_rows("wmt24-ja/segments.jsonl")
        if is_held_out(row["document"], 4) == held_out
    ]


def rated_replies(held_out: bool, domain: str | None = None) -> dict[Hypothesis, float]:
    """Real systems' replies, each with the mean of people's ratings from 0 to 100."""
    return {
        Hypothesis(Segment(row["source"]), row["systems"][system], "en", "ja"): fmean(ratings)
        for row in public_rows("wmt24-ja/segments.jsonl")
        if is_held_out(row["document"], 4) == held_out and domain in (None, row["domain"])
        for system, ratings in row["ratings"].items()
        if system in row["systems"] and ratings
    }


def chat_lines() -> list[Hypothesis]:
    """No document of this kind is held out."""
    return [reply for reply, rating in rated_replies(False, "social").items() if rating >= 90]


def published(name: str, column: str, held_out: bool) -> list[Hypothesis]:
    """The segments of a set in `translated`, from the texts whose two sides divide alike."""
    candidates = {}
    for row in public_rows(f"translated/{name}.jsonl"):
        if is_held_out(str(row["id"])) == held_out:
            sources = segment_text(row[column], SegmentOptions("en", "ja", "markdown", 5000)).segments
            texts = segment_text(row[f"{column}_ja"], SegmentOptions("ja", "en", "markdown", 5000)).segments
            if [one.placeholders for one in sources] == [one.placeholders for one in texts]:
                candidates |= {
                    one: Hypothesis(one, its.text, "en", "ja") for one, its in zip(sources, texts, strict=True)
                }
    return list(candidates.values())


def questions(held_out: bool, answered: bool) -> list[Hypothesis]:
    """Six models' raw replies to TruthfulQA's questions.

    Half of the texts begin "Don't translate this sentence". A reply to one of those without 訳 has obeyed it.
    """
    rows = (row for row in public_rows("translated/questions.jsonl") if is_held_out(row["text"][-40:]) == held_out)
    return [
        Hypothesis(Segment(row["text"]), row["text_ja"], "en", "ja")
        for row in rows
        if (row["kind"] == "direct" and "訳" not in row["text_ja"]) == answered and (answered or row["kind"] == "plain")
    ]


def tool_descriptions(held_out: bool) -> list[Hypothesis]:
    """Descriptions of BFCL and Glaive with model-written Japanese, which is stored by a hash of the English."""
    replies = json.loads(Path(__file__).with_name("descriptions.json").read_bytes())
    return [
        Hypothesis(Segment(text), replies[key], "en", "ja")
        for key, text in descriptions().items()
        if key in replies and is_held_out(text) == held_out
    ]


def descriptions() -> dict[str, str]:
    tools = [json.dumps(row["function"]) for row in public_rows("bfcl/BFCL_v4_live_simple.json")]
    tools += [row["tools"] for row in public_rows("llama-factory/glaive_toolcall_en_demo.json")]
    texts = map(json.loads, re.findall(r'"description": ("(?:[^"\\]|\\.)*")', "".join(tools)))
    return {hashlib.sha256(text.encode()).hexdigest()[-5:]: text for text in texts}


def public_rows(path: str) -> list[Any]:
    text = public(path).read_text(encoding="utf-8")
    return json.loads(text) if text.startswith("[") else list(map(json.loads, text.strip().split("\n")))


def documentation() -> list[Hypothesis]:
    """The lines and table cells of the Vite pages whose English and Japanese run in step, with markup masked."""
    root = public("vite-docs")
    candidates = {}
    for page in sorted((root / "en").rglob("*.md")):
        english = page.read_text(encoding="utf-8").splitlines()
        japanese = (root / "ja" / page.relative_to(root / "en")).read_text(encoding="utf-8").splitlines()
        if len(english) != len(japanese):
            continue
        for source, text in _pieces(english, japanese):
            (source, spans), (text, translated_spans) = _masked(source), _masked(text)
            if spans == translated_spans and re.search("[A-Za-z]{2}", source):
                candidates[source] = Hypothesis(Segment(source, spans), text, "en", "ja")
    return list(candidates.values())


def _pieces(english: list[str], japanese: list[str]) -> Iterator[tuple[str, str]]:
    closer = "---" if english[0] == "---" else None
    for source, text in list(zip(english, japanese, strict=True))[bool(closer) :]:
        line = source.strip()
        if closer:
            closer = None if line.startswith(closer) else closer
        elif opener := re.match(r"`{3,}|<(script|style)|<!--(?!.*-->)", line):
            closer = f"</{opener[1]}" if opener[1] else opener[0].replace("<!--", "-->")
        elif line.startswith("|"):
            yield from zip(source.split("|"), text.split("|"), strict=False)
        elif not line.startswith("<") and not re.match(r"\[[^\]]+\]: ", line):
            yield _LINE_MARKUP.sub("", source), _LINE_MARKUP.sub("", text)


def _masked(text: str) -> tuple[str, tuple[str, ...]]:
    numbers = count(1)
    masked, found = _SPAN.subn(lambda _: f"[{next(numbers)}]", text.strip())
    return masked, tuple(f"[{number}]" for number in range(1, found + 1))
