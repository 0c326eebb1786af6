"""What is known of the models that serve a corpus. The first run to find something out binds all later ones."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.output.shards import newest_footer
from translation_pipeline.errors import StorageError
from translation_pipeline.locks import Lock
from translation_pipeline.settings import Settings

Values = dict[str, str]
_IN_FOOTERS = ("prompt", "thinking", "commit", "served_id", "served_root")
_FILE, _LOCK, _LOCK_SECONDS = "_models.json", "_models.lock", 60


class Entry(BaseModel):
    section: str
    model: dict[str, str]  # as the settings name it
    facts: Values


_ENTRIES = TypeAdapter(list[Entry])


class ModelRecord:
    """Footers have the facts too, but an interrupted run has written none, and parts must agree before they begin.

    The memory has a copy, since another output that shares it gets this model's translations from there.
    """

    def __init__(self, stage: str, model: dict[str, str], settings: Settings) -> None:
        self._stage, self._model = stage, model
        self._section = stage.rpartition("_")[2]  # the stages that score share one
        self._output = Folder(settings.output, settings.part)
        self._memory = Folder(str(settings.memory_root), settings.part)

    @property
    def places(self) -> str:
        return f"{self._output.location}/{_FILE} and {self._memory.location}/{_FILE}"

    def read(self) -> Values:
        own = self._facts(self._output)
        return self._facts(self._memory) | ({} if "prompt" in own else self._in_footer()) | own

    def agree(self, found: Values) -> Values:
        """Stores those that are new. Returns what holds for each of their keys."""
        with ExitStack() as held:
            if self._output.is_local:  # a bucket has no locks
                lock = Lock(Path(self._output.location.removeprefix("file://"), _LOCK), "the record of the models")
                held.callback(lock.release)
                with suppress(OSError):  # nor has every disk; one that is broken fails below
                    lock.path.parent.mkdir(parents=True, exist_ok=True)
                    for pause in lock.waits("a run", _LOCK_SECONDS):
                        time.sleep(pause)
            known = self.read()
            agreed = {key: known.get(key, value) for key, value in found.items()}
            for folder in (self._output, self._memory):
                self._add(folder, agreed)
        return agreed

    def _add(self, folder: Folder, facts: Values) -> None:
        entries = _entries(folder)
        if not (own := next(filter(self._is_own, entries), None)):
            entries.append(own := Entry(section=self._section, model=self._model, facts={}))
        if not facts.items() <= own.facts.items():
            own.facts |= facts
            folder.write(_FILE, _ENTRIES.dump_json(entries, indent=2).decode())

    def _facts(self, folder: Folder) -> Values:
        return next((entry.facts for entry in _entries(folder) if self._is_own(entry)), {})

    def _is_own(self, entry: Entry) -> bool:
        return entry.section == self._section and _identity(entry.model) == _identity(self._model)

    def _in_footer(self) -> Values:
        footer = newest_footer(self._output)
        written = footer.models.get(self._stage, {}) if footer else {}
        if _identity(written) != _identity(self._model):
            return {}
        # Where a footer has no root, the server gave none.
        return ({"served_root": ""} if "served_id" in written else {}) | {
            k: written[k] for k in _IN_FOOTERS if k in written
        }


def _identity(model: dict[str, str]) -> list[str | None]:
    """As in the memory's keys: a folder is known by its content, whatever it is called."""
    return [model.get("fingerprint") or model.get("model"), model.get("revision"), model.get("lora_fingerprint")]


def _entries(folder: Folder) -> list[Entry]:
    place = f"{folder.location}/{_FILE}"
    try:
        with storing(place), suppress(FileNotFoundError, NotADirectoryError), folder.open(_FILE) as stream:
            return _ENTRIES.validate_json(stream.read())
    except ValidationError as error:
        raise StorageError(f"{place} is damaged: {error.errors()[0]['msg']}. Correct it, or delete it.") from None
    return []
