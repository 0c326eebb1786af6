"""As much of the Hugging Face Hub's protocol as its client needs to read datasets."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

_API = re.compile(r"/api/datasets/([^/]+/[^/]+)(?:/(revision|tree)/([^/]+)(?:/(.*))?)?")
_FILE = re.compile(r"/datasets/([^/]+/[^/]+)/(resolve)/([^/]+)/(.*)")


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.commits, self.token, self.downloads = {}, None, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def commit(self, dataset, files):
        """Adds these files to those of `main`."""
        files = self.commits.get((dataset, "main"), (None, {}))[1] | files
        sha = hashlib.sha1(repr(files).encode()).hexdigest()
        self.commits[dataset, "main"] = self.commits[dataset, sha] = sha, files
        return sha


def _entry(path, content):
    entry = {"type": "file", "path": path, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
    large = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
    return entry | ({"lfs": large} if path.endswith(".parquet") else {})


def _tree(files, below, is_recursive):
    prefix = f"{below}/" if below else ""
    own = [path for path in files if path.startswith(prefix)]
    folders = {path[: slash.start()] for path in own for slash in re.finditer("/", path)}
    entries = [{"type": "directory", "path": path, "oid": "0"} for path in folders if path.startswith(prefix)]
    entries += [_entry(path, files[path]) for path in own]
    return [one for one in entries if is_recursive or "/" not in one["path"].removeprefix(prefix)]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, hub = urlsplit(self.path), self.server
        found = _API.fullmatch(address.path) or _FILE.fullmatch(address.path)
        dataset, kind, revision, path = (one and unquote(one) for one in found.groups()) if found else [None] * 4
        if (dataset, "main") not in hub.commits:
            return self._send(404, error="RepoNotFound")
        if (dataset, revision or "main") not in hub.commits:
            return self._send(404, error="RevisionNotFound")
        sha, files = hub.commits[dataset, revision or "main"]
        if kind == "tree":
            entries = _tree(files, path, "recursive=true" in address.query.lower())
            return self._send(200, json.dumps(entries).encode()) if entries else self._send(404, error="EntryNotFound")
        if kind != "resolve":
            return self._send(200, json.dumps({"id": dataset, "sha": sha}).encode())
        if hub.token and self.headers.get("Authorization") != f"Bearer {hub.token}":
            return self._send(401, error="GatedRepo")
        hub.downloads.append(path)
        return self._send(200, files[path])

    def do_POST(self):
        """`paths-info`, which older clients use."""
        dataset, _, revision = self.path.removeprefix("/api/datasets/").partition("/paths-info/")
        wanted = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["paths"]
        entries = _tree(self.server.commits[dataset, unquote(revision)][1], "", True)
        self._send(200, json.dumps([one for one in entries if one["path"] in wanted]).encode())

    def _send(self, status, body=b"{}", error=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Error-Code", error or "")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
