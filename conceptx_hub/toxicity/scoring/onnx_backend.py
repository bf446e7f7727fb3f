"""Run an export with ONNX Runtime. Nothing here imports torch."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from joblib import cpu_count
from tokenizers import Tokenizer

from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.scoring.batches import Signals
from conceptx_hub.toxicity.scoring.learned_graph import UNLEARNED

GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
# Two batches at once fill the gaps that small operators and Python leave.
_BATCHES_AT_ONCE = 2
# Parsing holds the GIL for half a second, which would stall a service that loads the same vocabulary again.
_tokenizer = lru_cache(1)(Tokenizer.from_buffer)


class OnnxBackend:
    """Runs an export on at most `threads` cores in all; by default, on every core that the process may use."""

    batch_tokens = 768
    cheap_padding = 32  # The graph's large products leave padding out.

    def __init__(self, folder: Path, manifest: Manifest, threads: int | None = None) -> None:
        self.threads = threads or cpu_count(only_physical_cores=True)  # joblib knows a container's quota.
        options = onnxruntime.SessionOptions()
        # Each batch's own thread works too, and more threads than cores only wait for each other.
        options.intra_op_num_threads = max(1, self.threads - _BATCHES_AT_ONCE + 1)
        options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self.session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options, ["CPUExecutionProvider"])
            self.tokenizer = _tokenizer((folder / TOKENIZER_FILE).read_bytes())
        except Exception as error:  # Both libraries raise bare exceptions from native code.
            raise ConceptXError(f"The ONNX export in '{folder}' is damaged: {first_line(error)}") from error
        self.tokenizer.encode_special_tokens = True
        self.pad_id: int = manifest.storage["pad_id"]
        outputs = {output.name for output in self.session.get_outputs()}  # The scorer adds what was learned.
        self._outputs = [UNLEARNED + name if UNLEARNED + name in outputs else name for name in Signals._fields]

    def _run_batch(self, batch: tuple[np.ndarray, np.ndarray]) -> Signals:
        return Signals(*self.session.run(self._outputs, {"input_ids": batch[0], "attention_mask": batch[1]}))

    def run(self, batches: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[Signals]:
        batches = list(batches)
        if self.threads == 1 or len(batches) < 2:
            yield from map(self._run_batch, batches)
            return
        with ThreadPoolExecutor(_BATCHES_AT_ONCE) as pool:
            yield from pool.map(self._run_batch, batches)
