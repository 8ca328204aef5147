"""A local stand-in for the IPFS gateway, with a manifest that stands in for the official one."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send_reply(self, status, headers, body):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        gateway = self.server
        if self.path.startswith("/moved/"):
            self.send_response(302)
            self.send_header("Location", self.path.replace("moved", "ipfs"))
            self.end_headers()
            return
        body = gateway.bodies.get(self.path.removeprefix("/ipfs/"))
        asked = re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        start = int(asked[1]) if asked and gateway.honours_ranges else 0
        gateway.starts.append(start)
        if gateway.replies and len(body) > gateway.SMALL:
            self.send_reply(*gateway.replies.pop(0)(body, start))
            return
        if body is None or start >= len(body) or gateway.errors:
            self.send_error(gateway.errors.pop() if gateway.errors else 416 if body else 404)
            return
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.send_header("Content-Length", gateway.stated_length or len(body) - start)
        self.end_headers()
        self.wfile.write(body[start:][: gateway.most_bytes])
        if gateway.most_bytes and len(body) - start > gateway.most_bytes:
            gateway.may_hang_up.wait()


class Gateway(ThreadingHTTPServer):
    SMALL = 100_000  # No .vk file here is larger, and every .params file is.

    def handle_error(self, *_):
        """The program hangs up on a reply that it has no use for."""

    def __init__(self, files, manifest, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files = {path.name: path.read_bytes() for path in files}
        self.manifest = manifest
        self.bodies, entries = {}, {}
        for name, body in self.files.items():
            digest = hashlib.blake2b(body).hexdigest()[:32]
            self.bodies[f"Qm{digest}"] = body
            entries[name] = {"cid": f"Qm{digest}", "digest": digest, "sector_size": 2048}
        manifest.write_text(json.dumps(entries, indent=2))

        self.starts = []  # Where each request asked to start.
        self.errors = []  # Statuses to answer with first.
        self.replies = []  # For a .params file first: (body, start) -> (status, headers, body).
        self.honours_ranges = True
        self.stated_length = None
        self.most_bytes = None  # After so many, a connection breaks.
        self.may_hang_up = threading.Event()
        self.may_hang_up.set()

        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/ipfs/"

    def __enter__(self):
        self.thread = threading.Thread(target=self.serve_forever, args=[0.01])
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.may_hang_up.set()
        self.shutdown()
        self.thread.join()
        self.server_close()
