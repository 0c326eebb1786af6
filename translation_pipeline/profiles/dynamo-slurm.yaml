# TranslateGemma on many Slurm nodes: Dynamo's frontend, with a vLLM worker on each GPU, in one job.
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
    engine: dynamo
    launcher: slurm
    image: ./dynamo.sif      # with ai-dynamo[vllm], etcd and nats-server
    trusted_network: true    # Dynamo, etcd and NATS take no key here: whoever reaches the nodes can use them
    max_num_seqs: 64         # for each worker
    args: --dtype bfloat16
    env: {HF_HUB_OFFLINE: "1"}
    dynamo:
      gpus_per_worker: 1
      etcd_url: null         # with no address, etcd and NATS start and end with the job
      nats_url: null
    slurm:
      partition: gpu
      account: null
      nodes: 2
      gpus: 4                # on each node
      time_limit: "4:00:00"
      setup: []              # such as [module load apptainer]
      sbatch_args: --exclusive --mem=0

score:                       # flags translations that have lost meaning
  model: ./weights/LaBSE     # your folder, with all files of sentence-transformers/LaBSE
  server:
    engine: vllm
    launcher: slurm
    image: ./vllm.sif        # apptainer pull vllm.sif docker://vllm/vllm-openai:v0.32.0
    env: {HF_HUB_OFFLINE: "1"}
    slurm: {partition: gpu, account: null, gpus: 1, time_limit: "4:00:00", container: apptainer}
