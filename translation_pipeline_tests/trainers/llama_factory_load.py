"""Run by LLaMA-Factory's own Python: `llama_factory_load.py EXPORT sft|rm`. Prints each split's tokenized texts."""
# ruff: noqa: E402

import json
import sys
from types import ModuleType

import transformers.processing_utils  # noqa: F401

# It imports torchaudio for sound, and PyPI has no build of that for torch's CPU build.
sys.modules["torchaudio"] = ModuleType("torchaudio")

from llamafactory.data import get_dataset, get_template_and_fix_tokenizer
from llamafactory.hparams import get_train_args
from llamafactory.model import load_tokenizer

export, stage = sys.argv[1:]
model, data, training, *_ = get_train_args(
    {
        "model_name_or_path": "HuggingFaceTB/SmolLM2-135M-Instruct",
        "stage": "sft",
        "template": "qwen",
        "dataset_dir": export,
        "dataset": "train",
        "eval_dataset": "test",
        "cutoff_len": 100_000,
        "output_dir": f"{export}-output",
        "use_cpu": True,
    }
)
loaded = load_tokenizer(model)
template = get_template_and_fix_tokenizer(loaded["tokenizer"], data)
splits, key = (
    get_dataset(template, model, data, training, stage, **loaded),
    "input_ids" if stage == "sft" else "chosen_input_ids",
)
print(json.dumps({name: [loaded["tokenizer"].decode(row[key]) for row in rows] for name, rows in splits.items()}))
