# The NVFP4 llm-jp model on two GPUs, as one replica on each, under Podman.
# Set model and image. Paths are relative to this file, and nothing is downloaded.
# Weights: no NVFP4 build is known to be public. Get the model with `hf download llm-jp/llm-jp-4-32b-a3b-base`, and
#   quantize it with LLM Compressor's NVFP4 recipe (github.com/vllm-project/llm-compressor).
# Weights: `hf download sentence-transformers/LaBSE --local-dir weights/LaBSE`
# Fits: two Blackwell GPUs of 32 GB or more, since each needs 21 GiB. An 80 GB H100 or A100 has the memory, but no
#   native NVFP4.
input: corpus
output: translated
source_lang: en
target_lang: ja
columns: [text]
tool_arguments: translate    # a tool call that quotes the chat gets the chat's Japanese

draft:
  model: ./weights/llm-jp-4-32b-a3b-base-NVFP4   # your folder
  prompt: few-shot           # use `chat` if your checkpoint has a chat template
  server:
    engine: vllm
    launcher: podman
    image: docker.io/vllm/vllm-openai:v0.18.0-cu130   # already pulled or loaded; NVFP4 needs the CUDA 13 build
    replicas: 2              # one for each GPU: tensor parallelism fails for this model
    gpu_memory_utilization: 0.80
    max_num_seqs: 8          # for each replica
    max_model_len: 8192
    args: --trust-remote-code --quantization compressed-tensors --dtype bfloat16 --max-num-batched-tokens 1024
    env: {HF_HUB_OFFLINE: "1"}

score:                       # flags translations that have lost meaning
  model: ./weights/LaBSE     # your folder, with all files of sentence-transformers/LaBSE
  server:
    engine: vllm
    launcher: podman
    image: docker.io/vllm/vllm-openai:v0.18.0-cu130
    gpu_memory_gib: 6
    gpu_total_gib: 96        # used only where NVML cannot tell the GPU's size
    env: {HF_HUB_OFFLINE: "1"}
