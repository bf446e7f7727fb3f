"""The commands that may improve an audited model, offered only where they can run."""

import shlex
from collections.abc import Mapping

from conceptx_hub.audit.content import LearnCommand, RepairCommand
from conceptx_hub.audit.provenance import SOME_FILE, SOME_PAIR, Request
from conceptx_hub.audit.samples import enough_rows
from conceptx_hub.checks import ROWS_TO_LEARN, ROWS_TO_REPAIR
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.data.label_values import join_values, split_values
from conceptx_hub.text_files import named_encoding
from conceptx_hub.toxicity.manifest import Manifest, shipped_as
from conceptx_hub.toxicity.policy import Policy, chosen_policy

BRING_YOUR_OWN = "To teach or repair the model, audit a file of your own comments."


def _rules(policy: Policy | None) -> dict[str, str | None]:
    """Return the options that give a command the verdicts that were audited."""
    if policy is None:
        return {}
    threshold = None if policy.threshold is None else str(policy.threshold)
    return {
        "--policy": None if policy == chosen_policy(None, policy.threshold) else policy.name,
        "--threshold": threshold,
    }


def _given(options: Mapping[str, str | None], request: Request) -> dict[str, str]:
    labels = {
        "--encoding": named_encoding(),
        "--column": request.column,
        "--label": request.label,
        "--toxic-values": join_values(split_values(request.toxic_values)),
        "--cutoff": None if request.cutoff is None else str(request.cutoff).removesuffix(".0"),
        "--unrated": join_values(split_values(request.unrated)),
    }
    return {option: value for option, value in {**options, **_rules(request.policy), **labels}.items() if value}


def offer_learning(corpus: Corpus, manifest: Manifest, request: Request) -> LearnCommand | None:
    enough = request.other_rows or enough_rows(corpus.toxic, *ROWS_TO_LEARN)
    if request.example or "fitted" in manifest.training or not enough:
        return None
    model = request.model or shipped_as(manifest.fingerprint) or SOME_PAIR
    return {"data": request.train or SOME_FILE, "options": _given({"--model": model}, request)}


def offer_repair(corpus: Corpus, manifest: Manifest, request: Request) -> RepairCommand:
    shipped, refusal = shipped_as(manifest.fingerprint), None
    if request.example:
        refusal = BRING_YOUR_OWN
    elif manifest.learned:
        refusal = "A model that has learned verdicts cannot be repaired. For that, audit the one that it started from."
    elif manifest.storage.get("layout") == "onnx" and not shipped:
        refusal = "An ONNX export cannot be repaired. For that, audit the pair that it was exported from."
    elif not (request.other_rows or enough_rows(corpus.toxic, *ROWS_TO_REPAIR)):
        refusal = f"A repair needs {_needs(*ROWS_TO_REPAIR)}."
    model = shipped or request.model or SOME_PAIR
    options = _given({"--model": model, "--train": request.train or SOME_FILE}, request)
    return {"audit": "audit", "options": options, "refusal": refusal}


def _needs(rows: int, each: int) -> str:
    return f"at least {rows} labelled comments, with {each} toxic and {each} harmless"


LEARNING_NEEDS = _needs(*ROWS_TO_LEARN)


def _command(name: str, source: str, options: Mapping[str, str], output: str) -> str:
    source, output = (f"./{path}" if path.startswith("-") else path for path in (source, output))
    words = [word for option in options.items() for word in option]
    return shlex.join(["conceptx", name, source, *words, "--output", output])


def learn_command(learn: LearnCommand, folder: str) -> str:
    return _command("learn", learn["data"], learn["options"], f"{folder}-learned")


def repair_command(repair: RepairCommand) -> str:
    return _command("repair", repair["audit"], repair["options"], f"{repair['audit']}-repaired")
