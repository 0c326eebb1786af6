"""Ready settings files, and the rest of what a new folder needs."""

from importlib.resources import files

from translation_pipeline.settings import choose

DEFAULT = "cpu"
_FILES = files(__name__)


def profiles() -> dict[str, str]:
    """Each profile's text by its name. Its first line says what it is for."""
    found = {file.name.removesuffix(".yaml"): file for file in _FILES.iterdir() if file.name.endswith(".yaml")}
    return {name: found[name].read_text("utf-8") for name in sorted(found, key=lambda name: (name != DEFAULT, name))}


def starter_files(profile: str) -> dict[str, str]:
    """The text of each file by its path."""
    starter = _FILES / "starter"
    return {
        "translation.yaml": choose(profiles(), profile, "--profile"),
        "dagster.yaml": (starter / "dagster.yaml").read_text("utf-8"),
        "workspace.yaml": (starter / "workspace.yaml").read_text("utf-8"),
        "corpus/sample.jsonl": (starter / "sample.jsonl").read_text("utf-8"),
    }
