"""Which weights a stage means: known by their content or, where their folder is gone, by the output that they wrote."""

from pathlib import Path

from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.output.shards import newest_footer
from translation_pipeline.settings import StageSettings


def describe_model(name: str, own: StageSettings, output: str, fingerprints: Fingerprints) -> dict[str, str]:
    """The stage's model as the settings name it."""

    def fingerprint(path: Path | None, name_key: str, key: str) -> str | None:
        if path is None:
            return None
        if path.is_dir():
            with storing(path):
                return fingerprints.of_weights(path)
        footer = newest_footer(Folder(output))
        recorded = footer.models.get(name, {}) if footer else {}
        return recorded.get(key, "absent") if recorded.get(name_key) == path.name else "absent"

    described = {
        "model": own.weights.name if own.weights else own.model,
        "fingerprint": fingerprint(own.weights, "model", "fingerprint"),
        "revision": own.revision,
        "lora": own.lora and own.lora.name,
        "lora_fingerprint": fingerprint(own.lora, "lora", "lora_fingerprint"),
    }
    return {key: value for key, value in described.items() if value}
