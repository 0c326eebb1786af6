"""Run by LLaMA-Factory's own Python: `llama_factory_load.py EXPORT...`. Prints each dataset's tokenized texts."""
# ruff: noqa: E402

import json
import sys
from pathlib import Path
from types import ModuleType

import transformers.processing_utils  # noqa: F401

# It imports torchaudio for sound, and PyPI has no build of that for torch's CPU build.
sys.modules["torchaudio"] = ModuleType("torchaudio")

from llamafactory.data import get_dataset, get_template_and_fix_tokenizer
from llamafactory.hparams import get_train_args
from llamafactory.model import load_tokenizer

model, data, training, *_ = get_train_args(
    {
        "model_name_or_path": "HuggingFaceTB/SmolLM2-135M-Instruct",
        "stage": "sft",
        "template": "qwen",
        "dataset": "train",
        "cutoff_len": 100_000,
        "output_dir": "output",
        "use_cpu": True,
    }
)
loaded = load_tokenizer(model)
template = get_template_and_fix_tokenizer(loaded["tokenizer"], data)
found = {}
for export in sys.argv[1:]:
    for name, entry in json.loads(Path(export, "dataset_info.json").read_text()).items():
        data.dataset_dir, data.dataset = export, [name]
        stage = "rm" if entry["ranking"] else "kto" if "kto_tag" in entry["columns"] else "sft"
        keys = ["chosen_input_ids", "rejected_input_ids"] if stage == "rm" else ["input_ids"]
        rows = get_dataset(template, model, data, training, stage, **loaded)["train_dataset"]
        texts = [[loaded["tokenizer"].decode(row[key]) for key in keys] for row in rows]
        found.setdefault(export, {})[name] = {"stage": stage, "rows": texts}
print(json.dumps(found))
