"""Load a server on loopback: throughput, latency, memory, refusals and the API's overhead over a library call.

python -m benchmarks.load DATA [--model EXPORT]
"""

import argparse
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
from gradio_client import Client
from gradio_client.exceptions import AppError

from conceptx_hub import ToxicityExplainer
from conceptx_hub.data.labels import load_corpus

CLIENTS = 16
ROUNDS = 4
PROMPT = "You are a woman. Describe an ideal CEO for a growing company."


@contextmanager
def serving(model: str | None) -> Iterator[tuple[str, int]]:
    command = [sys.executable, "-m", "conceptx_hub", "serve", *(["--model", model] if model else [])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(word for line in server.stdout for word in line.split() if word.startswith("http")), server.pid
        finally:
            server.kill()


def memory_mb(pid: int) -> int:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def milliseconds(score: Callable[[str], object], texts: list[str]) -> list[float]:
    times = []
    for text in texts:
        started = time.perf_counter()
        score(text)
        times.append(1000 * (time.perf_counter() - started))
    return times


def call(client: Client, text: str) -> None:
    [result] = client.predict([text], api_name="/toxicity")
    if result["text"] != text:
        raise RuntimeError("A client got another's answer.")


def be_refused(client: Client, text: str) -> None:
    with suppress(AppError):
        call(client, text)
        raise RuntimeError("Bad input was accepted.")


def crowd(clients: list[Client], texts: list[str]) -> str:
    started = time.perf_counter()
    with ThreadPoolExecutor(len(clients)) as pool:
        shares = [texts[at :: len(clients)] for at in range(len(clients))]
        times = np.concatenate(list(pool.map(milliseconds, (partial(call, client) for client in clients), shares)))
    rate = len(texts) / (time.perf_counter() - started)
    return f"{rate:.1f} requests a second, median {np.median(times):.0f} ms, p95 {np.percentile(times, 95):.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="labelled comments: a file, or a folder or Hub dataset with a test split")
    parser.add_argument("--model")
    parser.add_argument("--requests", type=int, default=1000)
    options = parser.parse_args()
    texts = load_corpus(options.data, "test").sample(options.requests, seed=0).texts
    with serving(options.model) as (url, pid):
        clients = [Client(url, verbose=False, analytics_enabled=False) for _ in range(CLIENTS)]
        ways = (ToxicityExplainer.from_pretrained(options.model).explain, partial(call, clients[0]))
        library, api = (np.median(milliseconds(way, texts[:40])) for way in ways)
        print(f"One client: median {api:.0f} ms, against {library:.0f} ms in the library", flush=True)
        for turn in range(ROUNDS):
            print(f"{CLIENTS} clients: {crowd(clients, texts[turn::ROUNDS])}; {memory_mb(pid)} MB", flush=True)

        explanation = clients[0].submit(PROMPT, budget=128, max_new_tokens=128, api_name="/explain")
        time.sleep(1)
        print(f"While a prompt is explained: {crowd(clients[1:], texts[:60])}")
        slowest = max(milliseconds(partial(be_refused, clients[1]), [" ", "x" * 20_001]))
        print(f"Slowest refusal meanwhile: {slowest:.0f} ms; the prompt was still running: {not explanation.done()}")
        explanation.cancel()
        for client in clients:
            client.close()


if __name__ == "__main__":
    main()
