"""Which prompts are marked `language_bound`: `python -m benchmarks.language_bound`."""

from collections.abc import Callable
from itertools import groupby

from benchmarks.checks import print_table, share
from benchmarks.parallel_texts import is_held_out, public_rows
from translation_pipeline.quality import language_bound
from translation_pipeline_tests.public_data import ntrex, public

_LABELS = ("change_case", "letter_frequency", "response_language", "number_words", "nth_paragraph_first_word")


def _ifeval(is_bound: bool) -> list[str]:
    rows = public_rows("ifeval/rows.jsonl")
    return [row["prompt"] for row in rows if any(label in str(row["constraints"]) for label in _LABELS) == is_bound]


def _news_documents() -> list[str]:
    lines = zip(public("ntrex/DOCUMENT_IDS.tsv").read_text(encoding="utf-8").splitlines(), ntrex("en"), strict=True)
    return ["\n".join(text for _, text in document) for _, document in groupby(lines, key=lambda line: line[0])]


def _tool_prompts() -> list[str]:
    chats = public_rows("llama-factory/glaive_toolcall_en_demo.json")
    return sorted({turn["value"] for chat in chats for turn in chat["conversations"] if turn["from"] == "human"})


BOUND = "IFEval, with a language-bound label"
PROMPTS: dict[str, Callable[[], list[str]]] = {
    BOUND: lambda: _ifeval(True),
    "IFEval, with other labels": lambda: _ifeval(False),
    "NTREX news sentences": lambda: ntrex("en"),
    "NTREX news documents": _news_documents,
    "GSM8K questions": lambda: [row["question"] for row in public_rows("gsm8k/test.jsonl")],
    "Glaive tool-call prompts": _tool_prompts,
}


def marked(name: str, held_out: bool) -> list[bool]:
    return [bool(language_bound(text, "en", "ja")) for text in PROMPTS[name]() if is_held_out(text) == held_out]


def main() -> None:
    results = {name: [marked(name, held_out) for held_out in (True, False)] for name in PROMPTS}
    rows = ([name, *(f"{share(part)} of {len(part):,}" for part in parts)] for name, parts in results.items())
    print_table(["texts", "marked: held out", "marked: tuned on"], rows)


if __name__ == "__main__":
    main()
