"""Requests and prompt tokens of today's profiles over those of 911721e: `python -m benchmarks.packing`."""

import subprocess
import tempfile
from pathlib import Path

import yaml
from tokenizers import Tokenizer

from benchmarks.checks import print_table
from benchmarks.parallel_texts import is_held_out, public_rows
from benchmarks.speed.rig import release, run_ours
from translation_pipeline.profiles import profiles
from translation_pipeline_tests.project import Project
from translation_pipeline_tests.scripted.server import text_of

_EARLIER = "911721e"
_PROFILES = ("llm-jp-nvfp4", "llm-jp-thinking", "doubted")
_SETS = {
    "GSM8K": ("gsm8k/test.jsonl", ["question", "answer"]),
    "Alpaca": ("llama-factory/alpaca_en_demo.json", ["instruction", "input", "output"]),
}


def measure(name: str, profile: str, is_earlier: bool, tokenizer: Tokenizer) -> tuple[int, int, int]:
    """Requests, prompt tokens and `ok` rows."""
    path, columns = _SETS[name]
    rows = [row for row in public_rows(path) if is_held_out(row[columns[0]])]
    file = f"{_EARLIER}:translation_pipeline/profiles/{profile}.yaml"
    draft = yaml.safe_load(subprocess.check_output(["git", "show", file]) if is_earlier else profiles()[profile])[
        "draft"
    ]
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        project.shard("a.parquet", **{column: [row[column] for row in rows] for column in columns})
        project.server.script(harmony=draft["prompt"] == "llm-jp-thinking")
        own = {"model": "test/drafter", "server": {"gpus": [], "max_num_seqs": 64}}
        template = {"template": "{text}" if draft["prompt"] == "llm-jp-thinking" else None}
        project.set(draft=draft | own | template, columns=columns, max_flagged_share=1)
        release(project, _EARLIER)() if is_earlier else run_ours(project)
        prompts = [_prompt(event["body"]) for event in project.server.events("request")]
        return len(prompts), sum(map(len, tokenizer.encode_batch(prompts))), project.reports()[0]["rows"]["ok"]


def _prompt(body: dict) -> str:
    """Without a chat template's own tokens."""
    return body.get("prompt") or "\n".join(text_of({"messages": [one]}) for one in body["messages"])


def main() -> None:
    tokenizer, lines = Tokenizer.from_pretrained("FacebookAI/xlm-roberta-base"), []
    for name, profile in ((name, profile) for name in _SETS for profile in _PROFILES):
        pairs = zip(*(measure(name, profile, one, tokenizer) for one in (True, False)), strict=True)
        lines.append([name, f"`{profile}`", *(f"{now / before:.2f} ({now:,} of {before:,})" for before, now in pairs)])
    print_table(["rows", "profile", "requests", "prompt tokens", "`ok` rows"], lines)


if __name__ == "__main__":
    main()
