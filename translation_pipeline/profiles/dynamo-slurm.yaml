# TranslateGemma on many Slurm nodes: Dynamo's frontend, with a vLLM worker on each GPU, in one job.
# Set model, image and the slurm section. The nodes must see this folder and the pipeline's Python.
input: corpus
output: translated
source_lang: en
target_lang: ja
columns: [text]

draft:
  model: ./weights/translategemma-4b-it          # your folder
  prompt: translategemma
  pack: true                 # adjacent blocks share a request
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
