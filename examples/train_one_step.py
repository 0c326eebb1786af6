"""One SFT step on an export with `instruction` and `output`: `python train_one_step.py dataset`. It needs TRL."""

import sys

from datasets import load_dataset
from trl import SFTConfig, SFTTrainer


def as_chat(row):
    turns = [("user", row["instruction"]), ("assistant", row["output"])]
    return {"messages": [{"role": role, "content": text} for role, text in turns]}


rows = load_dataset(sys.argv[1], split="train").map(as_chat)
settings = SFTConfig("trained", max_steps=1, per_device_train_batch_size=1, max_length=256, use_cpu=True, bf16=False)
result = SFTTrainer("HuggingFaceTB/SmolLM2-135M-Instruct", args=settings, train_dataset=rows).train()
print(f"Trained {result.global_step} step on one of {len(rows)} rows.")
