"""Load `conceptx api` on loopback: throughput, latency, fairness and memory.

python -m benchmarks.service DATA [--model M] [--route ours|perspective|openai] [--memory-requests 100000]
"""

import argparse
import asyncio
import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice, takewhile
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import psutil

from benchmarks.servers import serving
from conceptx_hub import ToxicityExplainer
from conceptx_hub.checks import MAX_CHARACTERS
from conceptx_hub.data.labels import load_corpus
from conceptx_hub.service.perspective.comments import MAX_COMMENT_BYTES

CLIENTS = 16
Call = tuple[str, dict[str, Any]]


def ours(*texts: str) -> Call:
    return "/v1/toxicity", {"texts": texts}


def perspective(text: str, **more: Any) -> Call:
    body = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}, "languages": ["en"], **more}
    return "/v1alpha1/comments:analyze", body


ROUTES: dict[str, Callable[[str], Call]] = {
    "ours": ours,
    "perspective": perspective,
    "openai": lambda text: ("/v1/moderations", {"input": text}),
}


async def client(port: int, calls: Iterable[Call]) -> list[float]:
    """Return each call's milliseconds. This speaks HTTP itself: a client library would take the server's cores."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    times = []
    for path, content in calls:
        body, started = json.dumps(content).encode(), time.perf_counter()
        writer.write(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
        times.append(1000 * (time.perf_counter() - started))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"The service refused a request: {reply.decode()}")
        if "texts" in content:
            first_text = json.dumps(content["texts"][0], ensure_ascii=False).encode()
            if not reply.startswith(b'{"results":[{"text":' + first_text):
                raise RuntimeError("A client got another's answer.")
    writer.close()
    return times


async def crowd(port: int, calls: Iterable[Call], clients: int = CLIENTS) -> np.ndarray:
    shared = iter(calls)
    return np.concatenate(await asyncio.gather(*(client(port, shared) for _ in range(clients))))


def latency(times: np.ndarray) -> str:
    median, tail, longest = np.percentile(times, [50, 99, 100])
    return f"median {median:.1f} ms, 99th percentile {tail:.0f} ms, longest {longest:.0f} ms"


def heavy_calls(texts: list[str]) -> dict[str, Call]:
    comments = list(islice(cycle(texts), 1000))
    prose = " ".join(comments)
    sentences = prose.encode()[:MAX_COMMENT_BYTES].decode(errors="ignore")
    return {
        "Perspective's longest comment, with sentence spans": perspective(sentences, spanAnnotations=True),
        "our longest text": ours(prose[:MAX_CHARACTERS]),
        "our longest text, with a token for each character": ours("!".join(prose)[:MAX_CHARACTERS]),
        "a batch of 1,000 comments": ours(*comments),
    }


@contextmanager
def throughput(label: str, comments: int, process: psutil.Process) -> Iterator[None]:
    """CPU time is printed too, as it stays fair on a busy machine."""
    started, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
    yield
    rate, cost = comments / (time.perf_counter() - started), (sum(process.cpu_times()[:2]) - cpu) / comments
    print(f"{label}: {rate:.0f} comments a second, at {1000 * cost:.2f} ms of CPU each", flush=True)


async def time_service(port: int, server: psutil.Process, calls: list[Call], heavy: dict[str, Call]) -> None:
    await crowd(port, calls[:100])
    with throughput(f"The service, with {CLIENTS} clients", len(calls), server):
        times = await crowd(port, calls)
    print(f"{CLIENTS} clients: {latency(times)}", flush=True)
    print(f"One client: {latency(await crowd(port, calls[:500], clients=1))}", flush=True)
    for name, call in heavy.items():
        running = asyncio.create_task(client(port, [call]))
        times = await crowd(port, takewhile(lambda _, running=running: not running.done(), cycle(calls)))
        print(f"{CLIENTS} clients beside {name} ({running.result()[0] / 1000:.1f} s): {latency(times)}", flush=True)


async def watch_memory(port: int, server: psutil.Process, requests: int) -> None:
    """Every text is new, so that a cache would show as growth, and the three protocols take turns."""
    routes, step = cycle(ROUTES.values()), max(1, requests // 10)
    for start in range(0, 10 * step, step):
        await crowd(port, (next(routes)(f"Hi {number}") for number in range(start, start + step)))
        print(f"After {start + step:,} requests: {server.memory_info().rss / 2**20:.1f} MB resident", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="labelled comments: a file, or a folder or Hub dataset with a test split")
    parser.add_argument("--model", help="by default, multilingual")
    parser.add_argument("--route", choices=ROUTES, default="ours", help="the protocol of the timed clients")
    parser.add_argument("--requests", type=int, default=3000, help="for the timings; 0 skips them")
    parser.add_argument("--memory-requests", type=int, default=0, help="very short ones, to a new server")
    options = parser.parse_args()
    if options.requests:
        comments = load_corpus(options.data, "test").sample(options.requests, seed=0).texts
        texts = [comments[row % len(comments)] for row in range(options.requests)]
        explainer = ToxicityExplainer.from_pretrained(options.model)
        explainer.explain(texts[:100])
        with throughput(f"The library, given all {len(texts):,} at once", len(texts), psutil.Process()):
            explainer.explain(texts)
        with serving("api", options.model) as (address, server):
            calls = list(map(ROUTES[options.route], texts))
            asyncio.run(time_service(urlsplit(address).port, server, calls, heavy_calls(texts)))
    if options.memory_requests:
        with serving("api", options.model) as (address, server):
            asyncio.run(watch_memory(urlsplit(address).port, server, options.memory_requests))


if __name__ == "__main__":
    main()
