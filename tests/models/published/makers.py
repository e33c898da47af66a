"""A loopback server in place of the makers' addresses."""

import hashlib
import json
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from core.models.published import pinned
from tests.models.published.stand_ins import write_ast_files, write_chaos_files


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.headers["User-Agent"].startswith("python-requests"):  # as Zenodo has done
            self.send_error(403)
            return
        server, name = self.server, self.path[1:]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.resumes else 0
        server.requests.append((name, start))
        content = server.files.get(name)
        if content is None or start >= len(content):
            self.send_error(404 if content is None else 416)
            return
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        self.wfile.write(content[start : server.breaks_at.pop(name, None)])

    def log_message(self, *_):
        pass


@contextmanager
def serving_stand_ins(monkeypatch, folder, test_data):
    """Points every pinned address at the server. YAMNet keeps its real checksum."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.requests, server.breaks_at, server.resumes = {}, [], {}, True
    server.url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def serve(constant, path, **changes):
        file, content = getattr(pinned, constant), path.read_bytes()
        server.files[file.name] = content
        monkeypatch.setattr(pinned, constant, replace(file, urls=(f"{server.url}/{file.name}",), **changes))

    serve("YAMNET_WEIGHTS", test_data / "published/yamnet.tflite")
    write_ast_files(folder, test_data)
    for constant in "AST_WEIGHTS", "AST_CONFIG", "AST_PREPROCESSOR":
        path = folder / getattr(pinned, constant).name
        checksum = hashlib.sha256(path.read_bytes()).hexdigest()
        serve(constant, path, checksum=f"sha256:{checksum}", size_bytes=path.stat().st_size)

    weights, scaler = write_chaos_files(folder)
    blob = b"blob %d\0" % weights.stat().st_size + weights.read_bytes()
    serve("CHAOS_WEIGHTS", weights, checksum=f"git:{hashlib.sha1(blob).hexdigest()}")
    with zipfile.ZipFile(folder / "scaler.zip", "w") as archive:
        archive.write(scaler, "scaler.pkl")
    content = server.files["content"] = (folder / "scaler.zip").read_bytes()
    listed = {"key": "scaler.pkl.zip", "size": len(content), "links": {"self": f"{server.url}/content"}}
    listed["checksum"] = f"md5:{hashlib.md5(content).hexdigest()}"
    record = {"files": [listed], "metadata": {"license": {"id": "cc-by-4.0"}}}
    server.files["record"] = json.dumps(record).encode()
    monkeypatch.setattr(pinned, "CHAOS_SCALER_RECORD", f"{server.url}/record")

    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
