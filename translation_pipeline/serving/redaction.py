"""Which values are secrets, and how they are kept out of a server's words."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, unquote

_SECRET_NAME = re.compile(
    r"KEY|TOKEN(?!S|IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|(?<![A-Z])(AUTH(ORIZATION)?|PASS|PAT)$", re.I
)
_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\w[\w+/=.~-]{15,}", re.A)
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_SHORTEST_SECRET = 6  # hiding a shorter value would blank ordinary words and numbers
_SHORTEST_PART = 12


def find_secrets(server_env: Mapping[str, str], key: str | None) -> list[str]:
    """The key and the environment's secrets, in each form in which a server may quote them."""
    values = [key or "", *_secret_values(os.environ, server_env)]
    # A log is hidden line by line, and a header such as `Bearer TOKEN` may be quoted in part.
    values += [part for value in values for part in value.split() if len(part) >= _SHORTEST_PART]
    forms = {form for value in values for form in _forms(value.strip()) if len(form) >= _SHORTEST_SECRET}
    return sorted(forms | {key} if key else forms)


def hide(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):  # one may contain another
        text = text.replace(secret, "[hidden]")
    return text


def _secret_values(inherited: Mapping[str, str], server_env: Mapping[str, str]) -> Iterator[str]:
    for name, value in (*inherited.items(), *server_env.items()):
        if _SECRET_NAME.search(name):
            yield value
        for password in _URL_PASSWORD.findall(value):
            yield from (password, unquote(password))
    # Tokens belong in `server.env`, so there a value's look is enough.
    yield from filter(_TOKEN.fullmatch, server_env.values())


def _forms(value: str) -> tuple[str, ...]:
    escaped = json.dumps(value)[1:-1]
    return value, escaped, escaped.replace("/", r"\/"), repr(value)[1:-1], quote(value, "", errors="replace")
