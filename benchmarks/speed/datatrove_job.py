"""The peer: `datatrove_job.py INPUT URL SLOTS COLUMN...`, run in its own environment.

It sends each text, or each turn of a chat, as one request, and checks nothing.
"""

import asyncio
import sys

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.inference.run_inference import InferenceConfig, InferenceRunner
from datatrove.pipeline.readers import ParquetReader
from datatrove.pipeline.writers import JsonlWriter

folder, url, slots, *columns = sys.argv[1:]
SYSTEM = {"role": "system", "content": "Translate English into Japanese. Reply with the translation alone."}


def as_document(reader, row, path, number):
    cells = [row[column] for column in columns]
    turns = [turn for cell in cells for turn in (cell if isinstance(cell, list) else [{"content": cell}])]
    return {"text": "-", "id": f"{path}/{number}", "metadata": {"texts": [turn["content"] for turn in turns]}}


async def rollout(document, generate):
    chats = [[SYSTEM, {"role": "user", "content": text}] for text in document.metadata["texts"]]
    replies = await asyncio.gather(*(generate({"messages": chat, "max_tokens": 4096}) for chat in chats))
    return [reply.text for reply in replies]


if __name__ == "__main__":
    config = InferenceConfig("endpoint", "slots", endpoint_url=url, max_concurrent_generations=int(slots))
    writer = JsonlWriter("peer/output", output_filename="${rank}_${chunk_index}.jsonl", compression=None)
    # Checkpoints are its counterpart of the translation memory.
    runner = InferenceRunner(rollout, config, writer, checkpoints_local_dir="peer/checkpoints")
    LocalPipelineExecutor([ParquetReader(folder, adapter=as_document), runner], logging_dir="peer/logs").run()
