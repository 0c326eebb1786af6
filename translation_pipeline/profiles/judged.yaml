# English to Japanese: TranslateGemma 4B drafts, and llm-jp thinking judges the drafts, mends them and judges again.
# Set both models and images. Paths are relative to this file, and nothing is downloaded.
# Weights: accept the terms, then `hf download google/translategemma-4b-it --local-dir weights/translategemma-4b-it`
# Weights: `hf download llm-jp/llm-jp-4-32b-a3b-thinking --local-dir weights/llm-jp-4-32b-a3b-thinking`
# Weights: `hf download sentence-transformers/LaBSE --local-dir weights/LaBSE`
# Fits: 80 or 96 GB. TranslateGemma 4B needs 10 GiB. llm-jp needs 62 for one sequence; 0.90 of 80 GB is 71.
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
  model: ./weights/llm-jp-4-32b-a3b-thinking     # your folder
  prompt: llm-jp-thinking
  only: doubted              # the segments in which a check, the score or the judge finds something
  reasoning_effort: low      # or medium, high
  sampling: {temperature: 0.7, top_p: 0.9}       # the publisher's values
  style: です・ます調
  server: &llm-jp
    engine: vllm
    launcher: podman
    image: docker.io/vllm/vllm-openai:v0.32.0    # your image, already pulled or loaded
    gpu_memory_utilization: 0.90                 # the weights take about 60 GiB in bfloat16
    max_num_seqs: 16
    max_model_len: 8192      # reasoning shares this with the prompt and the answer
    args: --trust-remote-code --dtype bfloat16
    env: {HF_HUB_OFFLINE: "1"}

judge:                       # reads the drafts, and then the rows that the refiner has changed
  model: ./weights/llm-jp-4-32b-a3b-thinking     # another model is a fairer judge of this one's refinements
  prompt: llm-jp-thinking
  reasoning_effort: low
  sampling: {temperature: 0.7, top_p: 0.9}
  server: *llm-jp
