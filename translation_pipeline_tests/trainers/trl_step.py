"""Run by TRL's own Python: `trl_step.py sft|dpo|lora EXPORT OUTPUT`. Prints the loss and the first example."""

import json
import sys

from datasets import load_dataset
from peft import LoraConfig
from transformers import AutoTokenizer
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# As the templates of Llama 3.1 and gpt-oss do, it fails on a turn that has `tool_calls: null`.
WITH_TOOLS = """\
{% for tool in tools or [] %}{{ tool.function.name }}: {{ tool.function.description }}
{% endfor %}{% for message in messages %}<|im_start|>{{ message.role }}
{% if "tool_calls" in message %}{{ message.tool_calls[0].function | tojson }}{% else %}{{ message.content }}{% endif %}\
<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""

kind, export, output = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(MODEL)
if kind == "sft":
    tokenizer.chat_template = WITH_TOOLS
config, trainer = (DPOConfig, DPOTrainer) if kind == "dpo" else (SFTConfig, SFTTrainer)
arguments = config(
    output_dir=output,
    max_steps=3 if kind == "lora" else 1,
    per_device_train_batch_size=1,
    use_cpu=True,
    bf16=False,
    report_to="none",
    save_strategy="no",
    model_init_kwargs={"dtype": "float32"},
)
rows = load_dataset(export, split="train", cache_dir=f"{output}-cache")
run = trainer(MODEL, args=arguments, train_dataset=rows, processing_class=tokenizer, peft_config=LoraConfig(r=8))
loss = run.train().training_loss
run.save_model(output)
texts = [tokenizer.decode(row.get("input_ids") or row["chosen_ids"]) for row in run.train_dataset]
print(json.dumps({"loss": loss, "texts": texts}))
