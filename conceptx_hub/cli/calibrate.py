"""`conceptx calibrate`"""

import shlex
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from conceptx_hub.cli.options import Data, LabelOptions, Split
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_file, require_writable_folder

if TYPE_CHECKING:
    from conceptx_hub.adapting.calibrating import Calibration


def _save(calibration: "Calibration", output: Path) -> str:
    """Write the policy, its plot and a copy of the earlier one. Returns what to say."""
    from conceptx_hub.adapting.false_alarm_views import choices_plot

    saved, kept = str(output), ""
    if output.exists() and calibration.policy != calibration.earlier:
        with atomic_file(copy := output.with_suffix(".before.json")) as draft:
            shutil.copyfile(output, draft)
        kept = f" The earlier policy is in {copy}."
    if calibration.rows.toxic.any():
        with atomic_file(plot := output.with_suffix(".svg")) as draft:
            draft.write_text(choices_plot(calibration.rows, calibration.false_alarms), "utf-8")
        saved += f" and {plot}"
    calibration.policy.save(output)
    return f"Wrote {saved}.{kept}"


def _how_to_run(model: str) -> str:
    if model in ("starter", "small", "multilingual"):
        return f"Its thresholds suit only `{model}`, which every command given this policy runs."
    return f"Its thresholds suit only this model, so give --model {shlex.quote(model)} with it."


def calibrate(
    data: Data,
    labels: LabelOptions,
    false_alarms: Annotated[
        float | None,
        typer.Option(help="The share of harmless comments that may be flagged. Default: the policy's, or 0.02."),
    ] = None,
    wrong_removals: Annotated[
        float | None,
        typer.Option(help="The share of removed comments that may be harmless. Default: the policy's, or 0.05."),
    ] = None,
    output: Annotated[
        Path, typer.Option(help="The policy to write. If it exists, its terms are kept. The plot goes beside it.")
    ] = Path("policy.json"),
    model: Annotated[
        str | None,
        typer.Option(
            help="multilingual, small, starter, a folder or a Hub id. Default: the policy's, or multilingual."
        ),
    ] = None,
    split: Split = "validation",
) -> None:
    """Choose thresholds for flagging and for removing on your own labelled rows, and write them as a policy."""
    for option, share in (("--false-alarms", false_alarms), ("--wrong-removals", wrong_removals)):
        if share is not None and not 1e-6 <= share < 1:
            raise ConceptXError(f"{option} is a share between 0 and 1, such as 0.02 for 2%, not {share:g}.")
    if output.suffix.lower() != ".json":
        raise ConceptXError("--output must name a .json file.")
    require_writable_folder(output)

    from conceptx_hub.adapting.calibrating import calibrate_policy
    from conceptx_hub.adapting.false_alarm_views import choices_table
    from conceptx_hub.cli.comparisons import print_compared
    from conceptx_hub.data.labels import load_corpus
    from conceptx_hub.service.perspective.cut_off import cut_off_advice
    from conceptx_hub.toxicity.explainer import ToxicityExplainer
    from conceptx_hub.toxicity.policy import Policy, model_for

    earlier = Policy.load(output) if output.exists() else Policy()
    corpus, model = load_corpus(data, split, **vars(labels)), model_for(earlier, model)
    explainer = ToxicityExplainer.from_pretrained(model)
    found = calibrate_policy(corpus, explainer, earlier, false_alarms, wrong_removals)
    had = (
        "Your policy" if output.exists() and earlier.suits(explainer.scorer.manifest) else "The model's own thresholds"
    )
    wrote = _save(found, output)
    if found.comparison.outcome == "worse":
        wrote += " Go back to what you had, unless this rate of false alarms matters more than the wrong verdicts."

    Console(width=100).print(choices_table(found.rows, found.false_alarms), "")
    print_compared(f"{had}, and the new policy", found.comparison, "the new policy")
    for line in (*found.notes, cut_off_advice(found.rows, found.false_alarms), wrote):
        typer.echo(line)
    typer.echo(_how_to_run(model or explainer.name))
