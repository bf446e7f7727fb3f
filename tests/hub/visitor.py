"""What a stranger does in a new process: fetch each card, run its examples, and print what they gave.

Usage: python visitor.py TEXTS PART...
"""

import contextlib
import io
import json
import re
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download


def run_examples(part, kind="model"):
    card = Path(hf_hub_download(f"tester/conceptx-{part}", "README.md", repo_type=kind)).read_text("utf-8")
    names = {}
    for example in re.findall(r"^```python\n(.*?)^```", card, re.DOTALL | re.MULTILINE):
        with contextlib.redirect_stdout(io.StringIO()):
            exec(example, names)
    return names


def visit(part, texts):
    if part not in ("target", "concept", "onnx"):
        import datasets

        datasets.config.USE_PARQUET_EXPORT = False  # That is another server.
        rows = run_examples(part, "dataset")["rows"]
        return {"rows": rows.to_list(), "types": {name: kind.dtype for name, kind in rows.features.items()}}
    names = run_examples(part)
    found = {"library": [result.to_dict() for result in names["explainer"].explain(texts)]}
    if part == "onnx":
        arrays = {name: names[name].tolist() for name in ("toxicity", "probabilities", "gradients")}
        return found | arrays | {"words": names["words"], "torch": "torch" in sys.modules}
    return found | {"pipeline": [{s["label"]: s["score"] for s in scores} for scores in names["classify"](texts)]}


if __name__ == "__main__":
    print(json.dumps({part: visit(part, json.loads(sys.argv[1])) for part in sys.argv[2:]}))
