# The NVFP4 llm-jp model in about 26 GiB, which leaves the rest of the GPU to a resident service.
# Set model and image. Paths are relative to this file, and nothing is downloaded.
# Weights: no NVFP4 build is known to be public. Get the model with `hf download llm-jp/llm-jp-4-32b-a3b-base`, and
#   quantize it with LLM Compressor's NVFP4 recipe (github.com/vllm-project/llm-compressor).
# Weights: `hf download sentence-transformers/LaBSE --local-dir weights/LaBSE`
# Fits: a Blackwell GPU with 26 GiB free. An 80 GB H100 or A100 has the memory, but no native NVFP4.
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
    gpu_memory_gib: 26       # 18.2 of weights, 4 of KV cache (8 x 8,192 tokens at 64 KiB), and working space
    gpu_total_gib: 96        # used only where NVML cannot tell the GPU's size
    gpu_memory_timeout: 1800 # seconds to wait for that much to be free
    max_num_seqs: 8
    max_model_len: 8192
    # With a fixed KV cache (4 GiB) vLLM measures no memory, so the service may grow or shrink during the start.
    args: >-
      --trust-remote-code --quantization compressed-tensors --dtype bfloat16 --max-num-batched-tokens 1024
      --kv-cache-memory-bytes 4294967296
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
