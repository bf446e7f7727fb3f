"""What an export costs to run: time, load time, memory, and how near its trunk comes to the CPU's limit."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from conceptx_hub import ToxicityExplainer
from conceptx_hub.data.writers import write_table
from conceptx_hub.toxicity.scoring.batches import pad, sorted_batches
from conceptx_hub.toxicity.scoring.onnx_backend import GRAPH_FILE

# The high-water mark of the command itself: a child's rusage would also count the process that forked it.
_MEASURED_COMMAND = """
import atexit, re
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
from conceptx_hub.cli.main import main
main()
"""
_FIRST_RESULT = """
import sys, time
started = time.{clock}()
from conceptx_hub import ToxicityExplainer
explainer = ToxicityExplainer.from_pretrained(sys.argv[1])
loaded = time.{clock}()
explainer.explain("Thanks, that was a clear and helpful answer.")
assert "torch" not in sys.modules
print(loaded - started, time.{clock}() - started)
"""
_PEAK_SHAPES = [(128, 384, 1536), (256, 768, 768), (256, 1536, 384)]

Clock = Callable[[], float]


def clock_for(threads: int | None) -> Clock:
    """One thread is timed by its CPU time, which a busy machine disturbs less."""
    return time.process_time if threads == 1 else time.perf_counter


def seconds(work: Callable[[], object], clock: Clock) -> float:
    started = clock()
    work()
    return clock() - started


def milliseconds_each(
    ways: Mapping[str, tuple[Callable[[list[str]], object], int]], texts: list[str], clock: Clock
) -> dict[str, float]:
    """Return each way's median time for a text, over its own number of repeats."""
    times = {}
    for name, (work, repeats) in ways.items():
        work(texts[:1])
        times[name] = float(np.median([seconds(lambda work=work: work(texts), clock) for _ in range(repeats)]))
    return {name: 1000 * taken / len(texts) for name, taken in times.items()}


def milliseconds_alone(work: Callable[[list[str]], object], texts: Sequence[str], clock: Clock) -> float:
    """Return the median time of a call with one text."""
    return 1000 * float(np.median([seconds(lambda text=text: work([text]), clock) for text in texts]))


def start_up(export: Path, clock: Clock) -> dict[str, float]:
    """Time fresh processes from before the first import."""
    command = [sys.executable, "-c", _FIRST_RESULT.format(clock=clock.__name__), export]
    runs = [list(map(float, subprocess.check_output(command).split())) for _ in range(3)]
    return dict(zip(("seconds_to_load", "seconds_to_first_result"), np.median(runs, 0).tolist(), strict=True))


def _peak_memory_mb(export: Path, texts: Sequence[str]) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "comments.jsonl")
        write_table(file, {"text": None}, ({"text": text} for text in texts))
        arguments = ["toxicity", "--file", file, "--model", export, "--output", file.with_suffix(".csv")]
        done = subprocess.run([sys.executable, "-c", _MEASURED_COMMAND, *arguments], capture_output=True, check=True)
    return int(done.stdout.split()[-1]) // 1024


def memory(export: Path, texts: list[str]) -> dict[str, int]:
    return {
        "memory_rows": len(texts),
        "peak_memory_mb": _peak_memory_mb(export, texts),
        "peak_memory_mb_ten_times_the_rows": _peak_memory_mb(export, texts * 10),
    }


def _best_seconds(model: onnx.ModelProto, inputs: Sequence[dict[str, np.ndarray]], repeats: int) -> float:
    """Add up each input's best time on one core."""
    import onnxruntime  # Only after `conceptx_hub`, which turns its telemetry off.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    return sum(
        min(seconds(lambda one=one: session.run(None, one), time.thread_time) for _ in range(repeats)) for one in inputs
    )


def _int8_peak() -> float:
    """Return the most operations a second that one core reaches on a bare int8 product that fits its cache."""
    rng, rates = np.random.default_rng(0), []
    for rows, inner, columns in _PEAK_SHAPES:
        graph = helper.make_graph(
            [helper.make_node("MatMulInteger", ["x", "weight"], ["y"])],
            "product",
            [helper.make_tensor_value_info("x", TensorProto.UINT8, [rows, inner])],
            [helper.make_tensor_value_info("y", TensorProto.INT32, [rows, columns])],
            [numpy_helper.from_array(rng.integers(-63, 64, (inner, columns), np.int8), "weight")],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
        inputs = [{"x": rng.integers(0, 256, (rows, inner), np.uint8)}]
        rates.append(2 * rows * inner * columns / _best_seconds(model, inputs, 200))
    return max(rates)


def trunk_efficiency(export: Path, texts: Sequence[str]) -> dict[str, float]:
    """Divide the trunk's int8 operations by its whole time on one core, attention and norms included."""
    scorer, model = ToxicityExplainer.from_pretrained(export, threads=1).scorer, onnx.load(export / GRAPH_FILE)
    nodes = list(model.graph.node)
    nodes = nodes[: 1 + [node.output[0] for node in nodes].index("hidden")]
    used = {name for node in nodes for name in node.input}
    constants = {constant.name: constant for constant in model.graph.initializer if constant.name in used}
    output = helper.make_tensor_value_info("hidden", TensorProto.FLOAT, None)
    model.graph.CopyFrom(helper.make_graph(nodes, "trunk", model.graph.input, [output], list(constants.values())))
    weights = sum(np.prod(constants[node.input[1]].dims) for node in nodes if node.op_type == "MatMulIntegerToFloat")

    backend = scorer.backend
    ids = [backend.tokenizer.encode(text).ids[: scorer.manifest.window] for text in texts]
    batches = sorted_batches([len(one) for one in ids], backend.batch_tokens)
    padded = [pad([ids[row] for row in rows], backend.pad_id) for rows in batches]
    inputs = [{"input_ids": one, "attention_mask": mask} for one, mask in padded]
    rate, peak = 2 * weights * sum(map(len, ids)) / _best_seconds(model, inputs, 2), _int8_peak()
    return {"int8_peak_gops": peak / 1e9, "trunk_gops": rate / 1e9, "trunk_share_of_peak": rate / peak}


def rounded(figures: Mapping[str, float]) -> dict[str, float]:
    return {name: value if isinstance(value, int) else round(float(value), 4) for name, value in figures.items()}
