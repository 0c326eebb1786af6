# An instruction-tuned model on TensorRT-LLM's trtllm-serve, under Podman.
# Set model and image. Paths are relative to this file, and nothing is downloaded.
# Weights: `hf download OWNER/NAME --local-dir weights/your-instruct-model`
# Weights: `hf download sentence-transformers/LaBSE --local-dir weights/LaBSE`
# Fits: a model needs 2 GiB for each billion parameters, and its cache. 80 GB holds up to about 32 billion.
input: corpus
output: translated
source_lang: en
target_lang: ja
columns: [text]
tool_arguments: translate    # a tool call that quotes the chat gets the chat's Japanese

draft:
  model: ./weights/your-instruct-model           # your folder, of a kind that TensorRT-LLM supports
  prompt: chat
  server:
    engine: tensorrt-llm
    launcher: podman
    image: nvcr.io/nvidia/tensorrt-llm/release:1.3.0   # your image, already pulled or loaded
    max_num_seqs: 64         # its --max_batch_size
    max_model_len: 4096      # its --max_seq_len
    engine_options:          # further keys of its YAML file
      kv_cache_config: {free_gpu_memory_fraction: 0.8}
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
