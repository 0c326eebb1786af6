# TranslateGemma on Triton's vLLM backend, under Podman or on a Triton that already runs.
# Set model and image. Paths are relative to this file, and nothing is downloaded.
# Weights: accept the terms, then `hf download google/translategemma-4b-it --local-dir weights/translategemma-4b-it`
# Weights: `hf download sentence-transformers/LaBSE --local-dir weights/LaBSE`
# Fits: 48 GB or more at this share, since TranslateGemma 4B needs 10 GiB; 0.25 of 80 GB is 20. For 24 GB set 0.8.
input: corpus
output: translated
source_lang: en
target_lang: ja
columns: [text]
tool_arguments: translate    # a tool call that quotes the chat gets the chat's Japanese

draft:
  model: ./weights/translategemma-4b-it          # your folder; its chat template is rendered here
  prompt: translategemma
  server:
    engine: triton
    launcher: podman
    image: nvcr.io/nvidia/tritonserver:26.06-vllm-python-py3   # already pulled; the model needs 26.06 or later
    url: null                # a resident Triton: the model is loaded for the stage, then unloaded
    gpu_memory_utilization: 0.25
    max_num_seqs: 64
    engine_options: {dtype: bfloat16}            # further keys of model.json
    env: {HF_HUB_OFFLINE: "1"}

score:                       # flags translations that have lost meaning
  model: ./weights/LaBSE     # your folder, with all files of sentence-transformers/LaBSE
  server:
    engine: vllm
    launcher: podman
    image: docker.io/vllm/vllm-openai:v0.32.0
    gpu_memory_gib: 6
    gpu_total_gib: 96        # used only where NVML cannot tell the GPU's size
    env: {HF_HUB_OFFLINE: "1"}
