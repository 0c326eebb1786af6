# English to Japanese: TranslateGemma 4B drafts, and the 27B model redoes only what a check or the score doubts.
# Set the models and images. Paths are relative to this file, and nothing is downloaded.
# Weights: accept the terms, then `hf download google/translategemma-4b-it --local-dir weights/translategemma-4b-it`
# Weights: likewise `hf download google/translategemma-27b-it --local-dir weights/translategemma-27b-it`
# Weights: `hf download sentence-transformers/LaBSE --local-dir weights/LaBSE`
# Fits: 80 or 96 GB. The 27B model needs 54 GiB for one sequence; 0.75 of 80 GB is 60 GiB.
input: corpus
output: translated
source_lang: en
target_lang: ja
columns: [text]
tool_arguments: translate    # a tool call that quotes the chat gets the chat's Japanese

draft:
  model: ./weights/translategemma-4b-it          # your folder; Gemma's terms reach models trained on its output
  prompt: translategemma
  server:
    engine: vllm
    launcher: podman
    image: docker.io/vllm/vllm-openai:v0.32.0    # vLLM 0.21 or later
    gpu_memory_utilization: 0.25
    max_num_seqs: 64
    max_model_len: 2048
    args: --dtype bfloat16   # the model works in no other type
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

refine:
  model: ./weights/translategemma-27b-it         # your folder
  prompt: translategemma     # it cannot edit a draft, so it translates afresh
  only: doubted
  server:
    engine: vllm
    launcher: podman
    image: docker.io/vllm/vllm-openai:v0.32.0
    gpu_memory_utilization: 0.75                 # the weights take about 51 GiB in bfloat16
    max_num_seqs: 16
    max_model_len: 2048
    args: --dtype bfloat16
    env: {HF_HUB_OFFLINE: "1"}
