"""Score a dataset: plan the parts, hand them to the workers, and sum up."""

import logging
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from pathlib import Path

from conceptx_hub.bulk.inputs import UnreadableFileError, find_inputs, is_parquet, survey
from conceptx_hub.bulk.part_scorer import PartScorer
from conceptx_hub.bulk.parts import DRAFTS_FOLDER, SUCCESS_FILE, Survey, claimed
from conceptx_hub.bulk.plan import Plan, make_plan
from conceptx_hub.bulk.workers import Pool, WorkerDiedError, this_machine
from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.package_digest import package_digest
from conceptx_hub.progress import progress_bar
from conceptx_hub.text_files import named_encoding
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.locate import locate, model_digest, weights_on
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.policy import chosen_policy, model_for

logger = logging.getLogger(__name__)

SURVEY_HERE_BYTES = 64 << 20  # Less text than this is read sooner than more workers start.


def _pool_at(address: str | None) -> AbstractContextManager[Pool]:
    if not address:
        return nullcontext(this_machine())
    from conceptx_hub.bulk.cluster import joined

    return joined(address)


def _survey_files(
    pool: Pool, workers: int, root: Path, column: str | None, names: list[str], part_bytes: int
) -> dict[str, Survey | str]:
    task = partial(survey, root, part_bytes=part_bytes, column=column, encoding=named_encoding())
    text_bytes = sum((root / name).stat().st_size for name in names if not is_parquet(name) and (root / name).is_file())
    long = text_bytes > SURVEY_HERE_BYTES
    answers = pool.map(task, names, workers) if long and len(names) > 1 else ((name, task(name)) for name in names)
    with closing(answers):
        found = dict(progress_bar(answers, label="Finding the columns", total=len(names), show=long, unit=" files"))
    died = {name: f"Cannot read '{name}': {one}." for name, one in found.items() if isinstance(one, WorkerDiedError)}
    return dict(sorted((found | died).items()))


def _device(pool: Pool, folder: Path) -> str:
    if not pool.gpus:
        return "cpu"
    weights = weights_on("cuda", folder)  # The slim package has no pairs.
    if weights.is_dir() and Manifest.load(weights).storage["layout"] != "onnx":
        return "cuda"
    logger.info("The GPUs stay idle: this model is an ONNX export with no pair installed.")
    return "cpu"


def _score_parts(plan: Plan, scorer: PartScorer, pool: Pool, workers: int | None) -> list[str]:
    """Score the waiting parts, and return a sentence for each file that failed."""
    on_gpus, failures, rows, unscored = scorer.device == "cuda", [], 0, 0
    count = min(workers or (pool.gpus if on_gpus else pool.cpus), len(plan.waiting))
    logger.info(f"Parts to score: {len(plan.waiting)}. Workers: {count}, each on a {'GPU' if on_gpus else 'core'}.")
    total = plan.finished_rows + sum(part.rows for part in plan.waiting)
    with (
        progress_bar(label="Scoring", total=total, initial=plan.finished_rows, unit=" rows") as bar,
        closing(pool.map(scorer, plan.waiting, count, on_gpus=on_gpus)) as answers,
    ):
        for part, answer in answers:
            if isinstance(answer, int):
                rows, unscored = rows + part.rows, unscored + answer
            elif isinstance(answer, WorkerDiedError):
                failures.append(f"Cannot score '{part.file}' from row {part.line:,} on: {answer}.")
            elif isinstance(answer, UnreadableFileError):
                failures.append(str(answer))
            else:
                raise ConceptXError(first_line(answer))
            bar.update(part.rows)
    if unscored:
        logger.warning(
            f"{unscored:,} of {rows:,} rows were not scored; `{plan.columns.results['status']}` gives the reason."
        )
    logger.info(f"Wrote {rows:,} rows to {scorer.output}")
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
    output, rules = output.absolute(), chosen_policy(policy, threshold)
    with claimed(output), _pool_at(address) as pool:
        folder = locate(model := model_for(rules, model))
        if model and Path(model).is_dir():
            model = str(folder.absolute())
        weights = weights_on(device := _device(pool, folder), folder)
        # Loaded here too, so that a mistake is reported before the workers start, and a base model is downloaded once.
        load = partial(ToxicityExplainer.from_pretrained, device="cpu", threads=1, threshold=threshold, policy=policy)
        concepts, digest = load(weights).concepts, model_digest(weights)
        settings = {
            "release": package_digest(),
            "input folder": str(root),
            "encoding": named_encoding() or "",
            "model": model_digest(folder),
            "policy or threshold": rules and rules.fingerprint,
        }
        surveyor = partial(_survey_files, pool, workers or pool.cpus, root, column)
        plan = make_plan(
            root, names, output, settings=settings, column=column, concepts=concepts, surveyor=surveyor, weights=digest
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
            scorer = PartScorer(root, output, plan.columns, model, digest, rules, device)
            failures = list(dict.fromkeys(failures + _score_parts(plan, scorer, pool, workers)))
        shutil.rmtree(output / DRAFTS_FOLDER, ignore_errors=True)
        if failures:
            listed = "".join(f"\n  {failure}" for failure in failures)
            raise ConceptXError(f"Some files were not scored in full. Mend them and run this again:{listed}")
        (output / SUCCESS_FILE).touch()
