# English to Japanese with llm-jp-4-32b-a3b-thinking alone, at low reasoning effort, under Podman.
# Set model and image. Paths are relative to this file, and nothing is downloaded.
# Weights: `hf download llm-jp/llm-jp-4-32b-a3b-thinking --local-dir weights/llm-jp-4-32b-a3b-thinking`
# Weights: `hf download sentence-transformers/LaBSE --local-dir weights/LaBSE`
# Fits: 80 or 96 GB. It needs 62 GiB for one sequence; 0.90 of 80 GB is 71 GiB, which holds all 16.
input: corpus
output: translated
source_lang: en
target_lang: ja
columns: [text]
tool_arguments: translate    # a tool call that quotes the chat gets the chat's Japanese

draft:
  model: ./weights/llm-jp-4-32b-a3b-thinking     # your folder
  prompt: llm-jp-thinking
  reasoning_effort: low      # or medium, high
  sampling: {temperature: 0.7, top_p: 0.9}       # the publisher's values
  style: です・ます調
  server:
    engine: vllm
    launcher: podman
    image: docker.io/vllm/vllm-openai:v0.32.0    # your image, already pulled or loaded
    gpu_memory_utilization: 0.90                 # the weights take about 60 GiB in bfloat16
    max_num_seqs: 16
    max_model_len: 8192      # reasoning shares this with the prompt and the answer
    args: --trust-remote-code --dtype bfloat16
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
