#!/bin/bash
# Translates one corpus in four parts, each with a GPU and a server of its own.
#
#   sbatch examples/slurm-array.sbatch translation.yaml 4              # all parts
#   sbatch --array=2 examples/slurm-array.sbatch translation.yaml 4    # only part 2 again
#
# For another number of parts, change both --array and the last argument. Use the launcher `process` or `apptainer`.
# The nodes must share the input and the output, and have translation-pipeline on PATH.
#SBATCH --job-name=translate
#SBATCH --array=0-3
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=2
#SBATCH --time=24:00:00
set -euo pipefail

# Slurm has already given the GPU to this job alone, so jobs on one node must not wait for each other's lease.
export TRANSLATION_LEASE_DIR="${TMPDIR:-/tmp}/translation-pipeline-leases-$SLURM_JOB_ID"

exec translation-pipeline run --config "$1" --part "$SLURM_ARRAY_TASK_ID/$2"
