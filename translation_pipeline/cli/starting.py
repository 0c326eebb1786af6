"""`init`, `profiles` and `settings`."""

from pathlib import Path
from typing import Annotated

import typer

from translation_pipeline.cli.terminal import DEFAULT_CONFIG, flag, out
from translation_pipeline.errors import StorageError


def init(
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="The settings to begin with.", show_default="cpu")
    ] = None,
    data: Annotated[
        str | None,
        typer.Option(
            "--input",
            metavar="PATH",
            help="A dataset's folder or file, or its name on the Hub. Its prose fields become `columns`.",
        ),
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="That of the input's CSV files, such as cp932.", show_default="utf-8"),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A chat model on the Hub, or its folder, to start on this machine."),
    ] = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="A server that already runs.")] = None,
    trusts_code: Annotated[
        bool, flag("--trust-remote-code", "Let vLLM run the Python code that --model brings with it.")
    ] = False,
    source_lang: Annotated[
        str | None, typer.Option(metavar="CODE", help="The input's language.", show_default="en")
    ] = None,
    target_lang: Annotated[
        str | None, typer.Option(metavar="CODE", help="The language to write.", show_default="ja, or the profile's")
    ] = None,
) -> None:
    """Write settings and Dagster's two files into this folder. A profile with no --input gets a sample corpus too.

    Nothing is overwritten. The default profile runs on any machine. For Japanese, give --model or --url.
    """
    from translation_pipeline import profiles as ready
    from translation_pipeline.inspection.starting.writing import settings_text

    is_new, files = not DEFAULT_CONFIG.exists(), ready.starter_files(ready.DEFAULT)
    files[DEFAULT_CONFIG.name], found, notes = settings_text(
        profile, data, encoding, model, url, trusts_code, source_lang, target_lang
    )
    if data is not None or model or url:
        del files["corpus/sample.jsonl"]
    for lines in found:
        out.print(lines)
    for note in notes:
        out.print(note, style="yellow")
    for name, content in files.items():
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
    if (profile or found) and not is_new:
        what = "the lines above are" if found else f"the profile {profile} is"
        out.print(f"translation.yaml was there already, so {what} not applied.", style="yellow")
    lacks_input = is_new and data is None and not any(Path("corpus").glob("*"))
    first = "put your dataset into corpus/, read" if lacks_input else "read"
    out.print(f"Next: {first} translation.yaml, then `translation-pipeline plan` and `translation-pipeline run`.")


def profiles() -> None:
    """List the ready settings files that `init --profile` can write."""
    from rich.table import Table

    from translation_pipeline import profiles as ready

    table = Table.grid(padding=(0, 2))
    for name, text in ready.profiles().items():
        table.add_row(name, text.splitlines()[0].removeprefix("# "))
    out.print(table, soft_wrap=False)


def settings(word: Annotated[str, typer.Argument(help="Show only the keys that mention it.")] = "") -> None:
    """Describe the keys of translation.yaml.

    `refine` takes the same keys as `draft`. For example: `translation-pipeline settings gpu`.
    """
    from translation_pipeline.settings.reference import described

    found = [(key, text) for key, text in described() if word.lower() in f"{key} {text}".lower()]
    for key, text in found:
        out.print(key, style="bold")
        out.print(f"    {text}")
    if not found:
        out.print(f"No key mentions {word!r}.")
