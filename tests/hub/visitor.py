"""What a stranger does in a new process: fetch each card, run its examples, and print what they gave.

Usage: python visitor.py [--bare] PART... < TEXTS. With --bare, there is no ConceptX Hub package.
A repo is read from the folder `tester/NAME` if there is one, as after a dry run, and otherwise from the Hub.
"""

import contextlib
import io
import json
import re
import sys
from pathlib import Path
from unittest import mock

from huggingface_hub import hf_hub_download


def as_judged(result):
    """Return what a card's `judge` should say of the text of one of the package's results."""
    return [result.toxic, result.toxicity, [name for name, score in result.concepts.items() if score.present]]


def run_examples(part, kind="model", bare=False):
    """Return the names that a card's Python defines, what each block prints, and what the card says that it prints."""
    repo = f"tester/conceptx-{part}"
    staged = Path(repo).is_dir()
    card = Path(f"{repo}/README.md" if staged else hf_hub_download(repo, "README.md", repo_type=kind))
    code, shown = (
        re.findall(rf"^```{language}\n(.*?)^```", card.read_text("utf-8"), re.DOTALL | re.MULTILINE)[: bare or None]
        for language in ("python", "text")
    )
    names, printed = {}, []
    with mock.patch("huggingface_hub.snapshot_download", str) if staged else contextlib.nullcontext():
        for example in code:
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(example, names)
            printed.append(output.getvalue())
    return names, printed, shown


def visit(part, texts, bare=False):
    if part in ("genderbias", "sst2", "augmented"):
        import datasets

        datasets.config.USE_PARQUET_EXPORT = False  # That is another server.
        rows = run_examples(part, "dataset")[0]["rows"]
        return {"rows": rows.to_list(), "types": {name: kind.dtype for name, kind in rows.features.items()}}
    names, printed, shown = run_examples(part, bare=bare)
    judged = [[toxic, float(toxicity), kinds] for toxic, toxicity, kinds in map(names["judge"], texts)]
    found = {"printed": printed, "shown": shown, "judged": judged, "torch": "torch" in sys.modules}
    if not bare:
        found["library"] = [result.to_dict() for result in names["explainer"].explain(texts)]
    if part in ("target", "concept"):
        found["ids"] = names[part].tokenizer(texts)["input_ids"]
        found["transformers"] = sys.modules["transformers"].__version__
    return found


if __name__ == "__main__":
    texts, parts = json.load(sys.stdin), [part for part in sys.argv[1:] if part != "--bare"]
    print(json.dumps({part: visit(part, texts, "--bare" in sys.argv) for part in parts}))
