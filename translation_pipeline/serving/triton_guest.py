"""Our model's stay on a Triton that is not ours: `python -m translation_pipeline.serving.triton_guest VERB FILE`.

`hold` loads the model and waits, `unload` asks for its end, and `remains` prints something until it is gone.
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

from translation_pipeline.serving.order import Ending, Order, Program
from translation_pipeline.serving.sockets import is_loopback

_FILE = "visit.json"
_ANSWER_SECONDS = 20


@dataclass(frozen=True)
class Visit:
    url: str
    model: str
    key: str | None = field(repr=False)

    def post(self, path: str, timeout: float | None = _ANSWER_SECONDS) -> bytes:
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        request = urllib.request.Request(f"{self.url}/v2/repository/{path}", b"{}", headers)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({} if is_loopback(self.url) else None))
        with opener.open(request, timeout=timeout) as answer:
            return bytes(answer.read())


def order(visit: Visit, folder: Path, patience: float) -> Order:
    """Triton cannot give up a load half-way, so `patience` must be as long as one may take."""

    def command(verb: str) -> list[str]:
        return [sys.executable, "-P", "-m", __name__, verb, str(folder / _FILE)]

    ending = Ending([command("unload")], command("remains"), patience, str(folder))
    secrets = [visit.key] if visit.key else []
    return Order([Program(command("hold"))], ending, secrets=secrets, files={_FILE: json.dumps(asdict(visit))})


def _hold(visit: Visit) -> None:
    try:
        visit.post(f"models/{quote(visit.model, safe='')}/load", timeout=None)
    except urllib.error.HTTPError as error:
        sys.exit(f"Triton did not load {visit.model}: {error.read().decode(errors='replace')}")
    except OSError as error:
        sys.exit(f"Triton did not load {visit.model}: {error}")
    print(f"Triton has loaded {visit.model}.", flush=True)
    signal.pause()


def _unload(visit: Visit) -> None:
    with suppress(OSError):  # `remains` tells whether it worked
        visit.post(f"models/{quote(visit.model, safe='')}/unload")


def _remains(visit: Visit) -> None:
    try:
        models = json.loads(visit.post("index"))
    except (OSError, ValueError) as error:
        # A Triton that has gone down has taken the model with it.
        if not isinstance(getattr(error, "reason", None), ConnectionRefusedError):
            print(error)
        return
    for model in models:
        if model["name"] == visit.model and model.get("state") in ("READY", "LOADING", "UNLOADING"):
            print(model["state"])


if __name__ == "__main__":
    verbs = {"hold": _hold, "unload": _unload, "remains": _remains}
    verbs[sys.argv[1]](Visit(**json.loads(Path(sys.argv[2]).read_bytes())))
