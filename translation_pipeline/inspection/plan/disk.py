"""The space that a run would take, and whether there is so much."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from translation_pipeline.corpus.output.shards import has_drafts
from translation_pipeline.inspection.plan.measuring import Measures
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.settings import Settings
from translation_pipeline.units import size

_GROWTH = 1.2  # of a text's bytes when it is translated, compressed or not; as from English to Japanese
_FOOTER_BYTES, _ENTRY_BYTES = 5000, 140


class Disk(BaseModel):
    output_bytes: int = 0  # by which each would grow
    memory_bytes: int = 0


def disk_needed(pipeline: Pipeline, measures: Measures, shards: int) -> Disk:
    translations = measures.text_bytes * _GROWTH * (1 + has_drafts(pipeline.settings))
    output = measures.source_bytes + translations + shards * _FOOTER_BYTES - measures.replaced_bytes
    memory = sum(one.to_translate * _ENTRY_BYTES + one.source_bytes * _GROWTH for one in measures.workloads.values())
    # An unwritten shard's entries are kept whatever the limit.
    memory = min(memory, max(pipeline.settings.max_memory_gb * 1e9, memory / max(shards, 1)))
    return Disk(output_bytes=max(round(output), 0), memory_bytes=round(memory))


def shortages(needed: Disk, settings: Settings) -> Iterator[str]:
    """A bucket is never full."""
    places = [
        ("output", settings.output, needed.output_bytes),
        ("memory", str(settings.memory_root), needed.memory_bytes),
    ]
    by_device: defaultdict[int, dict[str, tuple[Path, int]]] = defaultdict(dict)
    for key, place, count in places:
        if "://" not in place:
            folder = next(one for one in (Path(place), *Path(place).parents) if os.path.exists(one))  # noqa: PTH110
            by_device[folder.stat().st_dev][key] = folder, count
    for own in by_device.values():
        folders, counts = zip(*own.values(), strict=True)
        if sum(counts) > (free := shutil.disk_usage(folders[0]).free):
            wanted = " and ".join(f"{size(count)} for the {key}" for key, (_, count) in own.items())
            yield (
                f"The disk of {folders[0]} has {size(free)} free, and the run needs about {wanted}. "
                f"Make room, or set {' or '.join(f'`{key}`' for key in own)} to a folder on another disk."
            )
