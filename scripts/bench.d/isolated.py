"""Runs one command beside a scripted judge on loopback, and prints what the command cost.

It is started in a network namespace of its own, so the judge's port is always free, and a peer
tool can reach nothing else.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar

PORT = 8080
VERDICT = {"id": "c1", "explanation": "It is.", "evidence": [], "verdict": "pass"}
#: One reply that both skillexam and promptfoo read as a pass.
ANSWER = {"verdicts": [VERDICT], "pass": True, "score": 1, "reason": "It is."}
MESSAGE = {"role": "assistant", "content": json.dumps(ANSWER)}
REPLY = json.dumps({"choices": [{"message": MESSAGE, "finish_reason": "stop"}]}).encode()


class Judge(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    asked: ClassVar[list[str]] = []

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.asked.append(self.path)
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, format: str, *args: object) -> None:
        pass


def main(argv: list[str]) -> None:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Judge)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    # A child of this process would start out with this process's peak memory.
    with tempfile.NamedTemporaryFile("r") as figures:
        timed = ["/usr/bin/time", "--output", figures.name, "--format", "%U %S %e %M", *argv]
        subprocess.run(timed, check=True, stdout=subprocess.DEVNULL)
        user, system, wall, peak = map(float, figures.read().split())
    cost = {"cpu": user + system, "wall": wall, "memory": peak / 1024, "judged": len(Judge.asked)}
    print(json.dumps(cost))


if __name__ == "__main__":
    main(sys.argv[1:])
