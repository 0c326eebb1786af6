"""Turns a project to another engine, played by a scripted program."""

import json
import sys

from translation_pipeline.prompts import FAMILIES
from translation_pipeline.serving.deployment import Deployment
from translation_pipeline.settings import load_settings
from translation_pipeline_tests.project import SCRIPTED

TEMPLATE = "user: {{ messages[-1].content }}\nassistant:"
_PROGRAMS = {"dynamo": "dynamo.py", "triton": "triton.py", "pytriton": "triton.py", "tensorrt-llm": "trtllm_serve.py"}


def use_engine(project, engine, **server):
    project.set_server(engine=engine, command=[sys.executable, str(SCRIPTED / _PROGRAMS[engine])])
    if engine in ("pytriton", "tensorrt-llm"):
        # These take no share of a GPU, and would wait for nine tenths of a real one.
        project.set_server(gpu_memory_utilization=None, gpus=[])
    if engine in ("triton", "pytriton"):
        use_weights(project, chat_template=TEMPLATE)
    project.set_server(**server)


def use_weights(project, **tokenizer_config):
    weights = project.folder / "weights"
    weights.mkdir(exist_ok=True)
    (weights / "tokenizer_config.json").write_text(json.dumps(tokenizer_config))
    project.set(draft={"model": "./weights"})
    return weights


def dynamo_workers(project):
    return [json.loads(line) for file in project.folder.glob("*.workers") for line in file.read_text().splitlines()]


def deployment_of(project):
    draft = load_settings(project.file).draft
    return Deployment(FAMILIES[draft.prompt]("draft", draft, "en", "ja"))


def launch_spec(project):
    deployment = deployment_of(project)
    return deployment.launch_spec(deployment.placement(0))
