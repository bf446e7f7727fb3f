"""Score a dataset: plan the parts, hand them to Ray's actors, and sum up."""

import json
import logging
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from conceptx_hub.bulk import cluster
from conceptx_hub.bulk.inputs import UnreadableFileError, find_inputs, is_parquet, survey
from conceptx_hub.bulk.parts import DRAFTS_FOLDER, SUCCESS_FILE, Survey, claimed
from conceptx_hub.bulk.plan import Plan, make_plan
from conceptx_hub.bulk.worker import Job, PartScorer
from conceptx_hub.errors import ConceptXError
from conceptx_hub.package_digest import package_digest
from conceptx_hub.progress import progress_bar
from conceptx_hub.text_files import named_encoding, naming_encoding
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.locate import locate, model_digest, weights_on
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.policy import chosen_policy, model_for

logger = logging.getLogger(__name__)

SURVEY_HERE_BYTES = 64 << 20  # Less text than this is read sooner than more workers start.


class _FileSurveyor:
    def __init__(self, root: Path) -> None:
        self.root = root

    def __call__(self, item: dict[str, Any]) -> dict[str, str]:
        try:
            with naming_encoding(item["encoding"]):
                found = survey(self.root, item["name"], item["part_bytes"], item["column"])
            return {"name": item["name"], "found": json.dumps(asdict(found))}
        except UnreadableFileError as error:
            return {"name": item["name"], "found": json.dumps(str(error))}


def _survey_files(
    root: Path, column: str | None, cpus: Callable[[], int], names: list[str], part_bytes: int
) -> dict[str, Survey | str]:
    shared = {"part_bytes": part_bytes, "column": column or "", "encoding": named_encoding() or ""}
    items = [{"name": name, **shared} for name in names]
    text_bytes = sum((root / name).stat().st_size for name in names if not is_parquet(name) and (root / name).is_file())
    long = text_bytes > SURVEY_HERE_BYTES
    if long and len(names) > 1:
        answers = cluster.map_on_actors(_FileSurveyor, root, items, workers=cpus())
    else:
        answers = (_FileSurveyor(root)(item) for item in items)
    bar = progress_bar(answers, label="Finding the columns", total=len(names), show=long, unit=" files")
    found = {answer["name"]: json.loads(answer["found"]) for answer in bar}
    return {name: Survey(**one) if isinstance(one, dict) else one for name, one in sorted(found.items())}


class _Pool(NamedTuple):
    workers: int
    device: str
    digest: str  # Of the weights that they run.


def _runs_on_gpus(folder: Path) -> bool:
    weights = weights_on("cuda", folder)  # The slim package has no pairs.
    return weights.is_dir() and Manifest.load(weights).storage["layout"] != "onnx"


def choose_workers(resources: Mapping[str, float], runs_on_gpus: bool, wanted: int | None) -> tuple[int, bool]:
    """Return how many actors to run, and whether each gets a GPU."""
    gpus = int(resources.get("GPU", 0))
    if gpus and not runs_on_gpus:
        logger.info("The cluster's GPUs stay idle: this model is an ONNX export with no pair installed.")
    on_gpus = bool(gpus) and runs_on_gpus
    return wanted or (gpus if on_gpus else max(1, int(resources.get("CPU", 0)))), on_gpus


def _score_parts(plan: Plan, job: Job, workers: int) -> list[str]:
    """Score the waiting parts, and return a sentence for each file that failed."""
    on_gpus, failures, rows, unscored = job.device == "cuda", [], 0, 0
    count = min(workers, len(plan.waiting))
    logger.info(
        "Parts to score: %d. Workers: %d, each on a %s.", len(plan.waiting), count, "GPU" if on_gpus else "core"
    )
    total = plan.finished_rows + sum(part.rows for part in plan.waiting)
    with progress_bar(label="Scoring", total=total, initial=plan.finished_rows, unit=" rows") as bar:
        parts = [asdict(part) for part in plan.waiting]
        for report in cluster.map_on_actors(PartScorer, job, parts, workers=workers, on_gpus=on_gpus):
            if report["fatal"]:
                raise ConceptXError(report["failure"])
            if report["failure"]:
                failures.append(report["failure"])
            else:
                rows, unscored = rows + report["rows"], unscored + report["unscored"]
            bar.update(report["rows"])
    if unscored:
        logger.warning(
            f"{unscored:,} of {rows:,} rows were not scored; `{plan.columns.results['status']}` gives the reason."
        )
    logger.info(f"Wrote {rows:,} rows to {job.output}")
    return failures


def score_files(
    inputs: Sequence[str],
    output: Path,
    *,
    address: str | None = None,
    workers: int | None = None,
    model: str | None = None,
    column: str | None = None,
    threshold: float | None = None,
    policy: Path | None = None,
) -> None:
    """Write every input row, with its results, under `output`. The same call finishes an interrupted run."""
    root, names = find_inputs(inputs)
    output = output.absolute()
    cluster.check_address(address)
    rules = chosen_policy(policy, threshold)
    with ExitStack() as stack:
        stack.enter_context(claimed(output))
        folder = locate(model := model_for(rules, model))
        if model and Path(model).is_dir():
            model = str(folder.absolute())
        # Loaded here too, so that a mistake is reported before the workers start, and a base model is downloaded once.
        load = partial(ToxicityExplainer.from_pretrained, device="cpu", threads=1, threshold=threshold, policy=policy)
        concepts = load(folder).concepts
        settings = {
            "release": package_digest(),
            "input folder": str(root),
            "encoding": named_encoding() or "",
            "model": model_digest(folder),
            "policy or threshold": rules and rules.fingerprint,
        }

        @cache
        def resources() -> Mapping[str, float]:
            """Ray starts only once there is work for it."""
            stack.enter_context(cluster.connected(address, workers))
            return cluster.cluster_resources()

        @cache
        def pool() -> _Pool:
            count, on_gpus = choose_workers(resources(), _runs_on_gpus(folder), workers)
            device = "cuda" if on_gpus else "cpu"
            if (weights := weights_on(device, folder)) != folder:
                load(weights)
            return _Pool(count, device, model_digest(weights))

        surveyor = partial(_survey_files, root, column, lambda: workers or max(1, int(resources().get("CPU", 0))))
        plan = make_plan(
            root,
            names,
            output,
            settings=settings,
            column=column,
            concepts=concepts,
            surveyor=surveyor,
            weights=lambda: pool().digest,
        )
        failures = plan.failures
        for failure in failures:
            logger.warning("%s The other files go on.", failure.removesuffix(".") + ".")
        (output / SUCCESS_FILE).unlink(missing_ok=True)
        if plan.finished_rows:
            logger.info(f"{plan.finished_rows:,} rows are in {output} already.")
        if plan.waiting:
            shutil.rmtree(output / DRAFTS_FOLDER, ignore_errors=True)
            (output / DRAFTS_FOLDER).mkdir(exist_ok=True)
            job = Job(root, output, plan.columns, model, pool().digest, rules, pool().device)
            failures = list(dict.fromkeys(failures + _score_parts(plan, job, pool().workers)))
        shutil.rmtree(output / DRAFTS_FOLDER, ignore_errors=True)
        if failures:
            listed = "".join(f"\n  {failure}" for failure in failures)
            raise ConceptXError(f"Some files were not scored in full. Mend them and run this again:{listed}")
        (output / SUCCESS_FILE).touch()
