"""`python -m benchmarks.packing`: requests and prompt tokens for Alpaca's answers, with and without `pack`."""

import json
import tempfile
from pathlib import Path

from tokenizers import Tokenizer

from translation_pipeline_tests.project import Project
from translation_pipeline_tests.public_data import public


def measure(folder: Path, pack: bool, tokenizer: Tokenizer) -> tuple[int, int, int]:
    project = Project(folder)
    rows = json.loads(public("llama-factory/alpaca_en_demo.json").read_text())
    project.shard("alpaca.parquet", [row["output"] for row in rows])
    project.set(draft={"pack": pack, "server": {"gpus": [], "max_num_seqs": 64}})
    report = project.run()
    prompts = [
        "\n".join(one["content"] for one in event["body"]["messages"]) for event in project.server.events("request")
    ]
    return len(prompts), sum(map(len, tokenizer.encode_batch(prompts))), report.rows.ok


def main() -> None:
    tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    with tempfile.TemporaryDirectory() as folder:
        single, packed = (measure(Path(folder, str(pack)), pack, tokenizer) for pack in (False, True))
    print("| | single blocks | `pack` | ratio |\n| --- | ---: | ---: | ---: |")
    for name, before, after in zip(("requests", "prompt tokens", "`ok` rows"), single, packed, strict=True):
        print(f"| {name} | {before:,} | {after:,} | {after / before:.2f} |")


if __name__ == "__main__":
    main()
