# TranslateGemma on a Slurm cluster: up to four jobs, each with one GPU and vLLM in an Apptainer container.
# Set model, image and the slurm section. The nodes must see this folder and the pipeline's Python.
# Weights: accept the terms, then `hf download google/translategemma-4b-it --local-dir weights/translategemma-4b-it`
# Weights: `hf download sentence-transformers/LaBSE --local-dir weights/LaBSE`
# Fits: any GPU of 16 GB or more that has bfloat16, since TranslateGemma 4B needs 10 GiB.
input: corpus
output: translated
source_lang: en
target_lang: ja
columns: [text]
tool_arguments: translate    # a tool call that quotes the chat gets the chat's Japanese

draft:
  model: ./weights/translategemma-4b-it          # your folder
  prompt: translategemma
  server:
    engine: vllm
    launcher: slurm
    image: ./vllm.sif        # apptainer pull vllm.sif docker://vllm/vllm-openai:v0.32.0
    replicas: 4              # one job each, submitted as the work calls for them
    max_num_seqs: 64
    args: --dtype bfloat16
    env: {HF_HUB_OFFLINE: "1"}
    slurm:
      partition: gpu
      account: null
      gpus: 1
      time_limit: "4:00:00"  # a job that reaches it, or is pre-empted, is submitted again
      setup: []              # such as [module load apptainer]
      container: apptainer   # or singularity
      sbatch_args: --cpus-per-task=8 --mem=64G

score:                       # flags translations that have lost meaning
  model: ./weights/LaBSE     # your folder, with all files of sentence-transformers/LaBSE
  server:
    engine: vllm
    launcher: slurm
    image: ./vllm.sif
    env: {HF_HUB_OFFLINE: "1"}
    slurm: {partition: gpu, account: null, gpus: 1, time_limit: "4:00:00", container: apptainer}
