"""The real TRL and LLaMA-Factory on exports of public datasets, with a tiny model on the CPU."""

import json
import math
import os
import re
import subprocess
from pathlib import Path

import pytest

from translation_pipeline_tests.cli.commands import ask
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.public_data import public
from translation_pipeline_tests.real_vllm.environment import MODEL, SERVER

pytestmark = [pytest.mark.trainers, pytest.mark.timeout(1800)]
HERE = Path(__file__).parent
KANA = re.compile("[ぁ-ん]")
COLUMNS = {
    "glaive_toolcall": ["conversations", "tools"],
    "dpo": ["conversations", "chosen", "rejected"],
}


def call(environment, script, folder, *words):
    python = HERE.parents[1] / ".venvs" / environment / "bin/python"
    env = os.environ | {"HF_DATASETS_CACHE": str(folder / "cache"), "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
    done = subprocess.run([python, HERE / script, *words], capture_output=True, text=True, cwd=folder, env=env)
    assert done.returncode == 0, done.stderr[-5000:]
    return json.loads(done.stdout.splitlines()[-1])


def exported(project, name, *flags):
    """Short rows, so that a step takes seconds. The tool chats all have a call."""
    rows = json.loads(public(f"llama-factory/{name}_en_demo.json").read_text())
    rows = sorted(
        (row for row in rows if "tools" not in row or "function_call" in str(row)), key=lambda row: len(str(row))
    )
    for split, own in {"train": rows[:6], "test": rows[6:9]}.items():
        (project.input / f"{split}.json").write_text(json.dumps(own))
    project.set(columns=COLUMNS[name], tool_arguments="translate", max_flagged_share=1)
    project.run()
    return ask(project, "export", project.folder / "dataset", *flags)["splits"]


@pytest.mark.parametrize(("name", "kind"), [("glaive_toolcall", "sft"), ("dpo", "dpo")])
@pytest.mark.parametrize("file_format", ["parquet", "jsonl"])
def test_trl_takes_a_step(project, name, kind, file_format):
    splits = exported(project, name, "--chat-format", "openai", "--format", file_format)

    step = call("trl", "trl_step.py", project.folder, kind, "dataset", "trained")

    assert 0 < step["loss"] < math.inf and len(step["texts"]) == splits["train"]
    assert any(map(KANA.search, step["texts"])) and all(
        '"arguments"' in text for text in step["texts"] if kind == "sft"
    )


def test_a_lora_that_is_trained_on_exported_pairs_drafts_on_the_real_vllm(project):
    project.shard("a.parquet", sentences(4))
    project.run()
    ask(project, "export", project.folder / "pairs", "--pairs", "sft")

    call("trl", "trl_step.py", project.folder, "lora", "pairs", "adapter")

    del project.values["draft"]
    draft = {"model": MODEL, "lora": "adapter", "template": "{text}", "sampling": {"max_tokens": 4}, "server": SERVER}
    project.set(draft=draft, output="by-lora", max_failed_share=1, max_flagged_share=1)
    project.shard("a.parquet", ["It rains."])
    assert project.run().stages["draft"].generation_tokens > 0
    assert "Loaded new LoRA adapter" in next(project.folder.glob("by-lora/_memory/logs/*/*.log")).read_text()
