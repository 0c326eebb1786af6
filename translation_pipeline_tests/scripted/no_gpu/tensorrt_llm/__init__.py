"""As much of TensorRT-LLM's Python interface as the PyTriton example uses. It notes its calls in $SCRIPT's journal."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

from pseudo_japanese import translate

SamplingParams = dict


def note(event, **facts):
    with Path(os.environ["SCRIPT"]).with_suffix(".journal").open("a") as journal:
        journal.write(json.dumps({"event": event, "life": 1, **facts}) + "\n")


class LLM:
    def __init__(self, **options):
        note("start", pids=[os.getpid()], options=options)

    def generate(self, inputs, sampling_params, use_tqdm):
        for prompt, sampling in zip(inputs, sampling_params, strict=True):
            note("request", text=prompt, sampling=sampling, batch=len(inputs))
        texts = [prompt.rpartition("\n\n")[2].partition(": ")[2].rpartition("\n")[0] for prompt in inputs]
        return [SimpleNamespace(outputs=[SimpleNamespace(text=translate(text))]) for text in texts]
