"""Measure `conceptx score-dataset` beside `conceptx toxicity`, on real comments that are repeated to fill the rows.

kill      On two Ray nodes on loopback, kill a worker halfway, and compare every row's results.
overhead  Time both commands on a tenth of the rows and on all of them, and work out the cost of a billion comments.
"""

import argparse
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import compute, parquet

from conceptx_hub.data.labels import load_corpus


@dataclass(frozen=True)
class Usage:
    """Of a command and all its processes."""

    seconds: float
    cpu_seconds: float
    megabytes: float  # The peak, with shared pages counted once.


def save_rows(texts: Sequence[str], rows: int, folder: Path) -> None:
    """Write `all.parquet`, and the same rows in `files/` as two Parquet files and two of JSON lines."""
    (folder / "files").mkdir(parents=True)
    table = pa.table({"id": range(rows), "text": list(islice(cycle(texts), rows))})
    parquet.write_table(table, folder / "all.parquet")
    for at in range(4):
        quarter = table[at * rows // 4 : (at + 1) * rows // 4]
        if at % 2:
            (folder / f"files/{at}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in quarter.to_pylist()))
        else:
            parquet.write_table(quarter, folder / f"files/{at}.parquet")


def run(*arguments: object, meanwhile: Callable[[psutil.Process], object] = lambda _: None) -> None:
    command = psutil.Popen([sys.executable, "-m", "conceptx_hub", *map(str, arguments)])
    while command.poll() is None:
        meanwhile(command)
        time.sleep(0.25)
    if command.returncode:
        raise subprocess.CalledProcessError(command.returncode, command.args)


def measure(*arguments: object) -> Usage:
    start, spent, held, looks = time.perf_counter(), {}, [0], count()

    def look(command: psutil.Process) -> None:
        weigh = next(looks) % 8 == 0  # Reading a process's memory map is slow enough to disturb it.
        held.append(0)
        for process in [command, *command.children(recursive=True)]:
            with suppress(psutil.Error):
                spent[process.pid] = sum(process.cpu_times()[:2])
                held[-1] += process.memory_full_info().pss if weigh else 0

    run(*arguments, meanwhile=look)
    return Usage(time.perf_counter() - start, sum(spent.values()), max(held) / 1e6)


def score_alone(file: Path, model: str) -> tuple[object, ...]:
    return "toxicity", "--file", file, "--model", model, "--output", file.with_name("alone.parquet")


@contextmanager
def loopback_cluster(*nodes: dict[str, int]) -> Iterator[Any]:
    """Start a Ray node, as a child of this process, for each set of resources. None of them calls the outside."""
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    # On Linux too, the second keeps Ray on loopback. Otherwise it finds its address by a route to a public DNS server.
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
    # Whatever the settings, the dashboard's process asks three clouds' metadata services where it runs.
    with mock.patch("ray._private.node.Node.start_api_server"):
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            for resources in nodes:
                cluster.add_node(include_dashboard=False, **resources)
            yield cluster
        finally:
            cluster.shutdown()


def score_with_a_kill(folder: Path, model: str, *, whole_node: bool = False) -> dict[str, Any]:
    """Score `files/` on two nodes, and kill the second one's worker, or all of that node, when half is written."""
    rows, output = parquet.read_metadata(folder / "all.parquet").num_rows, folder / "scored"
    sizes, killed_at = {}, []

    def kill_halfway(_: object) -> None:
        for path in set(output.glob("*.parquet")) - sizes.keys():
            sizes[path] = parquet.read_metadata(path).num_rows
        if killed_at or 2 * (written := sum(sizes.values())) < rows:
            return
        (node,) = cluster.worker_nodes
        raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
        for worker in [
            child for child in raylet.children(recursive=True) if "ray::_Actor" in " ".join(child.cmdline())
        ]:
            worker.kill()
            killed_at.append(written)
        if whole_node and killed_at:
            cluster.remove_node(node, allow_graceful=False)

    with loopback_cluster({"num_cpus": 1}, {"num_cpus": 1}) as cluster:
        options = ("--model", model, "--output", output, "--address", cluster.address)
        run("score-dataset", folder / "files", *options, meanwhile=kill_halfway)
    return {"rows written at the kill": killed_at} | compare(folder, model)


def compare(folder: Path, model: str) -> dict[str, Any]:
    """Check each row of `scored/` against its input, and against `conceptx toxicity`'s result for the same text."""
    given, ours = parquet.read_table(folder / "all.parquet"), parquet.read_table(folder / "scored").sort_by("id")
    texts = given["text"].unique()
    parquet.write_table(pa.table({"text": texts}), folder / "distinct.parquet")
    run(*score_alone(folder / "distinct.parquet", model))
    alone = parquet.read_table(folder / "alone.parquet").take(compute.index_in(ours["text"], texts))
    gaps = {
        field.name: float(np.abs(np.array(ours[field.name]) - np.array(alone[field.name])).max())
        for field in alone.schema
        if field.type == "float64"
    }
    return {
        "rows": len(ours),
        "each input row once": ours.select(given.column_names).equals(given),
        "largest gap in toxicity": gaps["toxicity"],
        "largest gap in any number": max(gaps.values()),
        "other columns that differ": [
            name for name in alone.column_names if name not in gaps and not ours[name].equals(alone[name])
        ],
    }


def overhead(texts: Sequence[str], rows: int, folder: Path, model: str, price: float) -> None:
    """A command's cost is a start-up plus so much a row; two sizes tell the two apart."""
    sizes, usage = (rows // 10, rows), {"toxicity": [], "score-dataset": []}
    for size in sizes:
        save_rows(texts, size, here := folder / str(size))
        usage["toxicity"].append(measure(*score_alone(here / "all.parquet", model)))
        usage["score-dataset"].append(
            measure("score-dataset", here / "files", "--model", model, "--output", here / "out")
        )
    for command, (few, many) in usage.items():
        print(f"\nconceptx {command}")
        for size, one in zip(sizes, (few, many), strict=True):
            print(f"  {size:>9,} rows: {one.seconds:.1f} s, {one.cpu_seconds:.1f} CPU s, {one.megabytes:,.0f} MB")
        added = sizes[1] - sizes[0]
        cpu, wall = (many.cpu_seconds - few.cpu_seconds) / added, (many.seconds - few.seconds) / added
        print(f"  start-up: {few.seconds - wall * sizes[0]:.1f} s, {few.cpu_seconds - cpu * sizes[0]:.1f} CPU s")
        print(f"  then {1 / wall:,.0f} rows a second, and {1e3 * cpu:.3f} CPU ms a row")
        print(f"  a billion rows: {1e9 * cpu / 3600:,.0f} core-hours, ${1e9 * cpu / 3600 * price:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["kill", "overhead"])
    parser.add_argument("data", help="Labelled comments: a file, a folder or a Hub dataset.")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--max-characters", type=int, default=sys.maxsize, help="Use only comments this short.")
    parser.add_argument("--model", default="small")
    parser.add_argument("--price", type=float, default=0.05, help="Dollars for a core-hour.")
    options = parser.parse_args()
    corpus = load_corpus(options.data, "train")
    texts = corpus.select([len(text) <= options.max_characters for text in corpus.texts]).texts
    np.random.default_rng(0).shuffle(texts)
    print(f"{len(texts):,} distinct comments of {np.mean(list(map(len, texts))):.0f} characters on average", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        if options.measure == "overhead":
            overhead(texts, options.rows, Path(folder), options.model, options.price)
        else:
            save_rows(texts, options.rows, Path(folder))
            print(json.dumps(score_with_a_kill(Path(folder), options.model), indent=2))


if __name__ == "__main__":
    main()
