"""Load on a private server from many connections, and the empty endpoint that it is compared with."""

import asyncio
import itertools
import re
import time

import numpy as np
import uvloop
from fastapi import FastAPI, Response

from polyarm.service.web.server import listen, run


def serve_nothing(pipe, port):
    """On the service's own stack. It answers any body with nothing, or sends as many bytes as it is asked for."""
    app = FastAPI()

    @app.post("/v1/experiments/{name}/decisions")
    async def empty():
        return {}

    @app.get("/bytes/{size}")
    async def zeros(size: int):
        return Response(bytes(size))

    listener = listen("127.0.0.1", port)
    pipe.send(f"http://127.0.0.1:{listener.getsockname()[1]}")
    run(app, listener)


def request(path, body=b""):
    head = f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


class Caller(asyncio.Protocol):
    """One request at a time on one connection. A general client would be slower than the server."""

    def __init__(self, requests, until, latencies):
        self.requests, self.until, self.latencies = requests, until, latencies
        self.done = asyncio.get_running_loop().create_future()

    def connection_made(self, transport):
        self.transport = transport
        self.send()

    def send(self):
        self.sent, self.head, self.left = time.perf_counter(), b"", None
        self.transport.write(next(self.requests))

    def data_received(self, data):
        if self.left is None:
            self.head += data
            _, ended, data = self.head.partition(b"\r\n\r\n")
            if not ended:
                return
            self.left = self.size = int(re.search(rb"content-length: (\d+)", self.head)[1])
        self.left -= len(data)
        if not self.left:
            now = time.perf_counter()
            self.latencies.append(now - self.sent)
            if now < self.until and self.head.startswith(b"HTTP/1.1 200"):
                self.send()
            else:
                self.transport.close()

    def connection_lost(self, error):
        if self.left == 0 and self.head.startswith(b"HTTP/1.1 200"):
            self.done.set_result(self.size)
        else:
            self.done.set_exception(RuntimeError(f"The server answered {self.head[:500]!r}"))


def load(server, requests, seconds, connections):
    """Replies a second, their median and 99th percentile in milliseconds, and the last one's size in bytes."""

    async def call():
        loop, cycle, latencies, start = asyncio.get_running_loop(), itertools.cycle(requests), [], time.perf_counter()
        made = [
            await loop.create_connection(lambda: Caller(cycle, start + seconds, latencies), "127.0.0.1", server.port)
            for _ in range(connections)
        ]
        sizes = await asyncio.gather(*(caller.done for _, caller in made))
        return len(latencies) / (time.perf_counter() - start), *(1000 * np.percentile(latencies, [50, 99])), sizes[-1]

    return uvloop.run(call())
