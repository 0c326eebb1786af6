"""As much of the Hugging Face Hub's protocol as its client needs to read one model's files."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ModelHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.commits, self.asked = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def commit(self, files):
        sha = hashlib.sha1(repr(files).encode()).hexdigest()
        self.commits["main"] = self.commits[sha] = sha, files
        return sha

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        revision, _, name = self.path.partition("/resolve/")[2].partition("/")
        sha, files = self.server.commits.get(revision, ("", {}))
        content = files.get(name, "").encode()
        self.send_response(200 if name in files else 404)
        self.send_header("X-Error-Code", "" if name in files else "EntryNotFound")
        self.send_header("X-Repo-Commit", sha)
        self.send_header("ETag", hashlib.sha1(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass
