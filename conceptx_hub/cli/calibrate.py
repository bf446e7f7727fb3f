"""`conceptx calibrate`"""

import shutil
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from conceptx_hub.cli.options import Data, LabelOptions, Model, Split
from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_file


def _how_to_run(model: str) -> str:
    if model not in ("starter", "small", "multilingual"):
        return f"Its thresholds suit only this model, so give --model {model} with it."
    faster = " To serve the faster `small`, calibrate with --model small." * (model == "starter")
    return f"Its thresholds suit only `{model}`, which every command given this policy runs.{faster}"


def calibrate(
    data: Data,
    labels: LabelOptions,
    false_alarms: Annotated[
        float, typer.Option(help="The share of harmless comments that may be flagged: 0.02 is 2%.")
    ] = 0.02,
    output: Annotated[
        Path, typer.Option(help="The policy to write. If it exists, its terms are kept. The plot goes beside it.")
    ] = Path("policy.json"),
    model: Model = None,
    split: Split = "validation",
) -> None:
    """Choose thresholds on your own labelled rows, and write them as a policy."""
    from conceptx_hub.adapting.comparing import Comparison
    from conceptx_hub.adapting.false_alarm_views import choices_plot, choices_table
    from conceptx_hub.adapting.false_alarms import calibrated_policy, check_enough_rows, score_labelled
    from conceptx_hub.adapting.samples import language_cautions, require_both_sides, sample_cautions, unseen_rows
    from conceptx_hub.cli.comparisons import print_compared
    from conceptx_hub.data.labels import load_corpus
    from conceptx_hub.service.perspective.cut_off import cut_off_advice
    from conceptx_hub.toxicity.explainer import ToxicityExplainer
    from conceptx_hub.toxicity.locate import locate, public_name
    from conceptx_hub.toxicity.policy import Policy, model_for

    if not 0 < false_alarms < 1:
        raise ConceptXError(f"--false-alarms is a share between 0 and 1, such as 0.02 for 2%, not {false_alarms:g}.")
    if output.suffix.lower() != ".json":
        raise ConceptXError("--output must name a .json file.")
    earlier = Policy.load(output) if output.exists() else Policy()
    labelled = load_corpus(data, split, **vars(labels))
    check_enough_rows(decided := labelled.select(labelled.decided), false_alarms)
    model = model_for(earlier, model) or locate(None).name
    scorer = ToxicityExplainer.from_pretrained(model).scorer
    corpus, notes = unseen_rows(decided, scorer.manifest)
    for note in notes:
        typer.echo(note)
    cautions = check_enough_rows(corpus, false_alarms)
    rows = score_labelled(scorer, corpus, earlier, progress=True)
    policy = calibrated_policy(rows, earlier, false_alarms, public_name(model))
    present = earlier if earlier.suits(scorer.manifest) else earlier.for_another_model()
    comparison = Comparison.of(corpus, *(rows.under(one.applied_to(scorer.manifest)) for one in (present, policy)))
    # Under both rules, so that a policy which flags everything does not make good rows look like a review queue.
    require_both_sides(
        corpus.toxic, comparison.old.flagged & rows.under(rows.manifest).flagged & ~rows.verdicts.blocked
    )
    cautions += language_cautions(rows.verdicts.foreign)
    cautions += sample_cautions(corpus.toxic, comparison.old.flagged, present.calibration.get("accepted_false_alarms"))

    had = "Your policy" if output.exists() and present is earlier else "The model's own thresholds"
    kept = output.with_suffix(".before.json") if output.exists() and policy != earlier else None
    if kept:
        with atomic_file(kept) as draft:
            shutil.copyfile(output, draft)
    policy.save(output)
    saved = str(output)
    if corpus.toxic.any():
        with atomic_file(output.with_suffix(".svg")) as draft:
            draft.write_text(choices_plot(rows, false_alarms), "utf-8")
        saved += f" and {output.with_suffix('.svg')}"

    even = len(labelled) - len(decided)
    left_out = f" Left out: {even:,} on which the raters split evenly." * bool(even)
    typer.echo(f"{(~corpus.toxic).sum():,} harmless and {corpus.toxic.sum():,} toxic rows.{left_out}")
    Console(width=100).print(choices_table(rows, false_alarms), "")
    print_compared(f"{had}, and the new policy", comparison, "the new policy")
    wrote = f"Wrote {saved}." + (f" The earlier policy is in {kept}." if kept else "")
    if comparison.outcome == "worse":
        wrote += " Go back to what you had, unless this rate of false alarms matters more than the wrong verdicts."
    for line in (*cautions, cut_off_advice(rows, false_alarms), wrote, _how_to_run(model)):
        typer.echo(line)
