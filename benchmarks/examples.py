"""Whether rows of math, code and tool use stay right as examples: `python -m benchmarks.examples`.

The scripted model changes every word that it is sent, those in visible formulas too. The comparisons here use none of
the product's own parsers.
"""

import ast
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.checks import print_table, share
from benchmarks.parallel_texts import is_held_out, public_rows
from translation_pipeline_tests.project import Project


def formulas(text: str) -> list[str]:
    found = re.findall(r"\$\$.+?\$\$|(?<!\\)\$(?:[^$\\]|\\.)+\$|\\\[.+?\\\]|\\\(.+?\\\)", text, re.S)
    return sorted(re.sub(r"\\(?:text\w*|mbox)\s*\{[^}]*\}|\s", "", one) for one in found)


def program(text: str) -> tuple[str, list[str]]:
    """Its syntax tree without docstrings, and their doctests."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return ast.dump(tree), re.findall(r">>>.*", text)


def schema(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("["):
        return schema(json.loads(value))
    if isinstance(value, dict):
        return {key: schema(one) for key, one in value.items() if key != "description" or not isinstance(one, str)}
    return list(map(schema, value)) if isinstance(value, list) else value


FREE_TEXT = ("thought", "summary")  # of the airline's tools


def arguments(messages: list[dict]) -> list[tuple[str, Any]]:
    calls = (call["function"] for turn in messages for call in turn.get("tool_calls") or ())
    return [pair for call in calls for pair in [("name", call["name"]), *json.loads(call["arguments"]).items()]]


def codes(messages: list[dict]) -> list[object]:
    results = [turn["content"] for turn in messages if turn["role"] == "tool" and turn["content"][:1] in "[{"]
    return [*results, *(pair for pair in arguments(messages) if pair[0] not in FREE_TEXT)]


def free_texts(messages: list[dict]) -> list[str]:
    results = [turn["content"] for turn in messages if turn["role"] == "tool" and turn["content"][:1].isalpha()]
    return [*results, *(value for key, value in arguments(messages) if key in FREE_TEXT)]


SETS: dict[str, tuple[str, list[str], Callable[[Any], object]]] = {  # the last column is compared
    "polymath": ("translated/polymath.jsonl", ["text"], formulas),
    "jhumaneval": ("translated/jhumaneval.jsonl", ["text"], program),
    "Glaive": ("llama-factory/glaive_toolcall_en_demo.json", ["conversations", "tools"], schema),
    "tau-bench": ("tau-bench/airline.jsonl", ["messages"], codes),
    "BFCL": ("bfcl/BFCL_v4_live_simple.json", ["question", "function"], schema),
}


def translated(name: str) -> list[dict]:
    path, columns, _ = SETS[name]
    rows = [{one: row[one] for one in columns} for row in public_rows(path)]
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        lines = (json.dumps(row) for row in rows if name == "tau-bench" or is_held_out(json.dumps(row)))
        (project.input / "a.jsonl").write_text("\n".join(lines))
        project.set(columns=columns, code_comments="translate", max_flagged_share=1)
        project.set(draft={"pack": "row", "inline": "visible", "server": {"gpus": [], "max_num_seqs": 64}})
        project.run()
        return project.rows()


def quoted_arguments(row: dict) -> Iterator[bool]:
    """For each argument that a user's turn quotes: whether the translated turns have the translated argument."""
    sides = [row["conversations"], row["conversations_ja"]]
    said = [" ".join(turn["value"] for turn in turns if turn["from"] == "human") for turns in sides]
    for source, own in zip(*sides, strict=True):
        if source["from"] == "function_call":
            values = (re.findall(r'(?<!name)": "([^"]+)"', turn["value"]) for turn in (source, own))
            yield from (now in said[1] for before, now in zip(*values, strict=True) if before in said[0])


def main() -> None:
    lines, results = [], {name: translated(name) for name in SETS}
    for name, rows in results.items():
        (*_, column), essence = SETS[name][1:]
        good = [row for row in rows if row["translation_status"] == "ok"]
        changed = sum(essence(row[column]) != essence(row[f"{column}_ja"]) for row in good)
        lines.append([name, str(len(rows)), f"{len(good) / len(rows):.1%}", str(changed)])
    print_table(["rows", "number", "`ok`", "`ok`, with a changed formula, program, schema or code"], lines)
    agree = [one for row in results["Glaive"] if row["conversations_ja"] for one in quoted_arguments(row)]
    print(f"Of {len(agree)} arguments that quote the chat, {share(agree)} agree with it.")
    free = [not one.isascii() for row in results["tau-bench"] for one in free_texts(row["messages_ja"] or [])]
    print(f"Of {len(free)} free texts in tau-bench's calls and results, {share(free)} are translated.")


if __name__ == "__main__":
    main()
