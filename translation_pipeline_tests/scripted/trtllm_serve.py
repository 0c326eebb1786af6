"""A stand-in for `trtllm-serve`. It takes only flags that the real one documents, then becomes the scripted server."""

import argparse
import os
import shutil
import sys
from pathlib import Path

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("model")
for flag in ("host", "port", "served_model_name", "max_batch_size", "max_seq_len", "tp_size", "extra_llm_api_options"):
    parser.add_argument(f"--{flag}")
parser.add_argument("--trust_remote_code", action="store_true")
flags = parser.parse_args()
shutil.copy(flags.extra_llm_api_options, Path(os.environ["SCRIPT"]).with_name("options-seen.yaml"))
server = str(Path(__file__).with_name("server.py"))
os.execv(sys.executable, [sys.executable, server, *sys.argv[1:], "--served-model-name", flags.served_model_name])
