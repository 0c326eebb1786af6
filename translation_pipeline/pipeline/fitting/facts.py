"""One stage's facts about its model, which keep a corpus to that model."""

from itertools import pairwise

from translation_pipeline.errors import SettingsError
from translation_pipeline.pipeline.fitting.record import ModelRecord
from translation_pipeline.serving.deployment import Deployment
from translation_pipeline.serving.listing import ServedModel
from translation_pipeline.serving.model_files import ModelFiles


class Facts:
    def __init__(self, record: ModelRecord | None) -> None:
        self._record = record
        self._stored: dict[str, str] = {}
        self.known = record.read() if record else {}
        self.binds = False  # only a run stores what it finds

    def begin(self, binds: bool) -> None:
        """A run that we have waited for may have added some."""
        self.binds = binds
        self.known |= self._record.read() if self._record else {}

    def agree(self, **found: str) -> dict[str, str]:
        """What holds for these keys: what was found, unless the corpus has other values."""
        if self.binds and self._record and not found.keys() <= self._stored.keys():
            self._stored |= self._record.agree(found)
        self.known = found | self.known | self._stored
        return {key: self.known[key] for key in found}

    def files(self, deployment: Deployment, may_download: bool = True) -> ModelFiles:
        """Those of the corpus's commit. A server that cannot be told to load that one is refused any other."""
        own, named = deployment.stage, _revision_flag(deployment)
        can_pin = deployment.engine.pins_commit and not named
        revision = self.known.get("commit") if can_pin else named
        # The model of a corpus that has no commit yet is likelier the one in the cache than the Hub's newest.
        files = ModelFiles(own, revision, may_download=False)
        if may_download and not (files.commit and self.known and "commit" not in self.known):
            files = ModelFiles(own, revision)
        if files.commit and (kept := self.agree(commit=files.commit)["commit"]) != files.commit:
            if not can_pin:
                raise self._refusal(deployment, f"{own.model} at the commit {kept}", f"the commit {files.commit}")
            files = ModelFiles(own, kept, may_download)  # another part was first
        own.commit = self.known.get("commit")
        return files

    def confirm(self, deployment: Deployment, served: ServedModel) -> None:
        kept = self.agree(served_id=served.id, served_root=served.root)
        if (names := (kept["served_id"], kept["served_root"])) != (served.id, served.root):
            found = f"{_named(served.id, served.root)}, which {deployment.server.url} serves now"
            raise self._refusal(deployment, _named(*names), found)

    def _refusal(self, deployment: Deployment, kept: str, found: str) -> SettingsError:
        return SettingsError(
            f"{deployment.name}.model: this corpus was begun with {kept}, and would go on with {found}. Serve the "
            "first again, or change `model` or `revision` to do the stage again with the second. If both are one and "
            f"the same model, correct its entry in {self._record and self._record.places}."
        )


def _revision_flag(deployment: Deployment) -> str | None:
    """The Hub's branch or commit that the user's own flags name."""
    words = [part for word in (*deployment.server.command, *deployment.server.args) for part in word.split("=", 1)]
    return dict(pairwise(words)).get("--revision")


def _named(served_id: str, root: str) -> str:
    return f"{served_id} ({root})" if root and root != served_id else served_id
