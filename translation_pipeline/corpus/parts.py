"""Which part translates which shard.

A shard is given to a part when it is first seen, and the output records that. So it stays there whatever happens to it
or to other files, and no shard can leave a part that failed for one that is done.
"""

import heapq
import json

from pydantic import NonNegativeInt, TypeAdapter

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.errors import StorageError
from translation_pipeline.settings import Settings

_FOLDER, _FILE = "_parts", "shards.json"
_RECORD = TypeAdapter(dict[str, NonNegativeInt])
Records = dict[str, dict[str, int]]  # by file: the part of each shard that its writer was the first to see


def own_shards(settings: Settings, shards: list[Shard], may_write: bool = False) -> list[Shard]:
    """All of them, unless this is a run of one part.

    A bucket has no locks, so each part has its own record, and reads the others' after it has written that. All obey
    the first record. If a file lands between the listings of two parts that write at once, both may take a shard.
    """
    if not (part := settings.part):
        return shards
    output, own = Folder(settings.output, part), f"{_FOLDER}/{part}/{_FILE}"
    records = _read(output, part.count)
    if new := _shared_out({shard.output_name for shard in shards}, records, part.count):
        records[own] = records.get(own, {}) | new
        if may_write:
            output.write(own, json.dumps(records[own], indent=0))
            records = _read(output, part.count)
    names = {name for record in records.values() for name, index in record.items() if index == part.index}
    return [shard for shard in shards if shard.output_name in names]


def _shared_out(names: set[str], records: Records, count: int) -> dict[str, int]:
    """Each new shard goes to the part that has the fewest."""
    known, loads, new = set[str](), [0] * count, {}
    for name, index in {entry for record in records.values() for entry in record.items()}:
        if name in names and index < count:
            known.add(name)
            loads[index] += 1
    lightest = sorted(zip(loads, range(count), strict=True))
    for name in sorted(names - known):
        load, new[name] = lightest[0]
        heapq.heapreplace(lightest, (load + 1, new[name]))
    return new


def _read(output: Folder, count: int) -> Records:
    records = {}
    for name in (file.name for file in output.list(_FOLDER) if file.name.endswith(f"-of-{count}/{_FILE}")):
        path = f"{output.location}/{name}"
        with storing(path), output.open(name) as stream:
            try:
                records[name] = _RECORD.validate_json(stream.read())
            except ValueError:
                raise StorageError(f"{path} is damaged. Delete it, and run every part again.") from None
    return records
