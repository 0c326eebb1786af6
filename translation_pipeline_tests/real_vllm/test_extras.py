"""What only some users ask of vLLM. Each costs a start of its own, so `make test-vllm` leaves them out."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from translation_pipeline_tests.cli.commands import ask
from translation_pipeline_tests.project import sentences

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1200)]
WIDTH, RANK = 576, 32  # above the rank that vLLM takes unasked


@pytest.fixture
def project(project):
    project.set(draft={"sampling": {"max_tokens": 4}})
    return project


def test_a_lora_adapter_is_loaded_and_answers(project):
    (adapter := project.folder / "adapter").mkdir()
    config = {"peft_type": "LORA", "r": RANK, "lora_alpha": RANK, "target_modules": ["o_proj"]}
    (adapter / "adapter_config.json").write_text(json.dumps(config))
    name, weights = "base_model.model.model.layers.0.self_attn.o_proj", np.full((RANK, WIDTH), 0.01, np.float32)
    tensors = {f"{name}.lora_A.weight": weights, f"{name}.lora_B.weight": weights.T.copy()}
    save_file(tensors, adapter / "adapter_model.safetensors")
    project.set(draft={"lora": "adapter"})
    project.shard("a.parquet", ["It rains."])

    draft = project.run().stages["draft"]

    assert draft.generation_tokens > 0 and "server: " not in "".join(project.rows()[0]["translation_notes"])
    assert "Loaded new LoRA adapter: name 'adapter'" in next(project.output.glob("_memory/logs/*/*.log")).read_text()


def test_tune_measures_each_step_and_stores_nothing(project):
    project.shard("a.parquet", sentences(40))

    (sweep,) = ask(project, "tune", "--up-to", 4, "--seconds", 2)["sweeps"]

    assert [step["concurrency"] for step in sweep["steps"]] == [1, 2, 4]
    assert all(step["generation_tokens_per_second"] > 0 for step in sweep["steps"])
    assert ask(project, "memory", "show")["counts"] == []
