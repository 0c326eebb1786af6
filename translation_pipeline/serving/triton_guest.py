"""Loads our model on a Triton that is not ours: `python -m translation_pipeline.serving.triton_guest VERB FILE`.

`hold` loads the model and waits, `unload` asks for its end, and `remains` prints something until it is gone.
Stored records name this module and its file, so neither may change.
"""

import json
import signal
import sys
import urllib.error
import urllib.request
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from urllib.parse import quote

from translation_pipeline.serving.launch_spec import CleanupSpec, LaunchSpec, Program
from translation_pipeline.serving.sockets import is_loopback

_FILE = "visit.json"
_ANSWER_SECONDS = 20


@dataclass(frozen=True)
class GuestModel:
    url: str
    model: str
    key: str | None = field(repr=False)

    def post(self, path: str, timeout: float | None = _ANSWER_SECONDS) -> bytes:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        request = urllib.request.Request(f"{self.url}/v2/repository/{path}", b"{}", headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if is_loopback(self.url) else None))
        with opener.open(request, timeout=timeout) as answer:
            return bytes(answer.read())


def launch_spec(guest: GuestModel, folder: Path, timeout: float) -> LaunchSpec:
    """Triton cannot give up a load half-way, so `timeout` must be as long as one may take."""

    def command(verb: str) -> list[str]:
        return [sys.executable, "-P", "-m", __name__, verb, str(folder / _FILE)]

    cleanup = CleanupSpec([command("unload")], command("remains"), timeout, str(folder))
    secrets = [guest.key] if guest.key else []
    return LaunchSpec([Program(command("hold"))], cleanup, secrets=secrets, files={_FILE: json.dumps(asdict(guest))})


def _hold(guest: GuestModel) -> None:
    try:
        guest.post(f"models/{quote(guest.model, safe='')}/load", timeout=None)
    except urllib.error.HTTPError as error:
        sys.exit(f"Triton did not load {guest.model}: {error.read().decode(errors='replace')}")
    except OSError as error:
        sys.exit(f"Triton did not load {guest.model}: {error}")
    print(f"Triton has loaded {guest.model}.", flush=True)
    signal.pause()


def _unload(guest: GuestModel) -> None:
    with suppress(OSError):  # `remains` tells whether it worked
        guest.post(f"models/{quote(guest.model, safe='')}/unload")


def _remains(guest: GuestModel) -> None:
    try:
        models = json.loads(guest.post("index"))
    except (OSError, ValueError) as error:
        # A Triton that has gone down has taken the model with it.
        if not isinstance(getattr(error, "reason", None), ConnectionRefusedError):
            print(error)
        return
    for model in models:
        if model["name"] == guest.model and model.get("state") in ("READY", "LOADING", "UNLOADING"):
            print(model["state"])


if __name__ == "__main__":
    verbs = {"hold": _hold, "unload": _unload, "remains": _remains}
    verbs[sys.argv[1]](GuestModel(**json.loads(Path(sys.argv[2]).read_bytes())))
