"""`init` and `profiles`."""

from pathlib import Path
from typing import Annotated

import typer

from translation_pipeline import profiles as ready
from translation_pipeline.cli.terminal import out
from translation_pipeline.errors import StorageError


def init(
    profile: Annotated[str, typer.Option(help="The settings to begin with; `profiles` lists them.")] = ready.DEFAULT,
) -> None:
    """Write settings, Dagster's two files and a sample corpus into this folder. Nothing is overwritten."""
    for name, content in ready.starter_files(profile).items():
        path = Path(name)
        # A sample among the user's own shards would end up in their data.
        if path.exists() or (path.parent.name and any(path.parent.glob("*"))):
            out.print(f"kept   {name if path.exists() else path.parent}")
            continue
        try:
            path.parent.mkdir(exist_ok=True)
            path.write_text(content, encoding="utf-8")
        except OSError as error:
            raise StorageError(f"Cannot write {path.absolute()}: {error.strerror}.") from None
        out.print(f"wrote  {name}")
    out.print("Next: read translation.yaml, then `translation-pipeline run`.")


def profiles() -> None:
    """List the ready settings files that `init --profile` can write."""
    texts = ready.profiles()
    for name, text in texts.items():
        out.print(f"{name:<{max(map(len, texts))}}  {text.splitlines()[0].removeprefix('# ')}")
