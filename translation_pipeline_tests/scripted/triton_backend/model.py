"""Stands where the vLLM backend's `model.py` would in a real Triton, with its inputs and outputs.

It notes what it is given in the journal of $SCRIPT. The script's keys: `start`, `delay` and `unload` (seconds), and
`context_chars`.
"""

import json
import os
import time
from pathlib import Path

import numpy as np
import triton_python_backend_utils as triton
from pseudo_japanese import translate

SWITCHES = ("exclude_input_in_output", "return_finish_reason", "return_num_input_tokens", "return_num_output_tokens")
INPUTS = {"text_input": "STRING", "sampling_parameters": "STRING"} | dict.fromkeys(SWITCHES, "BOOL")
OUTPUTS = {"text_output": "STRING", "finish_reason": "STRING"}
OUTPUTS |= {"num_input_tokens": "UINT32", "num_output_tokens": "UINT32"}


class TritonPythonModel:
    @staticmethod
    def auto_complete_config(config):
        for name, kind in INPUTS.items():
            config.add_input({"name": name, "data_type": f"TYPE_{kind}", "dims": [1], "optional": name != "text_input"})
        for name, kind in OUTPUTS.items():
            config.add_output({"name": name, "data_type": f"TYPE_{kind}", "dims": [-1]})
        config.set_max_batch_size(0)
        config.set_model_transaction_policy({"decoupled": True})
        return config

    def initialize(self, args):
        self.path, self.name = Path(os.environ["SCRIPT"]), args["model_name"]
        self.script = json.loads(self.path.read_text())
        options = json.loads(Path(triton.get_model_dir(), "model.json").read_text())
        self.note("start", pids=[os.getpid()], options=options)
        if self.script.get("start") == "die":
            raise RuntimeError("the weights are unreadable")
        time.sleep(self.script.get("start", 0))

    def execute(self, requests):
        for request in requests:
            given = {tensor.name(): tensor.as_numpy()[0] for tensor in request.inputs()}
            prompt = given["text_input"].decode()
            self.note("request", text=prompt, sampling=json.loads(given["sampling_parameters"]))
            time.sleep(self.script.get("delay", 0))
            self.respond(request.get_response_sender(), prompt, given)

    def respond(self, sender, prompt, given):
        if len(prompt) > self.script.get("context_chars", 10**9):
            error = triton.TritonError("The decoder prompt is longer than the maximum model length of 64.")
            response = triton.InferenceResponse(error=error)
        else:
            text = translate(prompt.partition(": ")[2].rpartition("\n")[0])
            values = {"text_output": text if given.get("exclude_input_in_output") else prompt + text}
            extras = {"finish_reason": "stop", "num_input_tokens": len(prompt), "num_output_tokens": len(text)}
            values |= {name: value for name, value in extras.items() if given.get(f"return_{name}")}
            kinds = {"STRING": np.object_, "UINT32": np.uint32}
            tensors = [triton.Tensor(name, np.array([value], kinds[OUTPUTS[name]])) for name, value in values.items()]
            response = triton.InferenceResponse(tensors)
        sender.send(response, flags=triton.TRITONSERVER_RESPONSE_COMPLETE_FINAL)

    def finalize(self):
        time.sleep(self.script.get("unload", 0))
        self.note("unloaded")

    def note(self, event, **facts):
        with self.path.with_suffix(".journal").open("a") as journal:
            journal.write(json.dumps({"event": event, "life": 1, "model": self.name, **facts}) + "\n")
