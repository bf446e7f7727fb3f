"""A model card's code, which needs no ConceptX Hub, and what that code prints."""

import json
from collections.abc import Sequence

from conceptx_hub.hub.markdown import render
from conceptx_hub.toxicity.manifest import SWEARING, Manifest
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.rules import NEARLY

# By title. The shipped graphs score each far from a rounding's edge, so that every CPU prints the same.
_EXAMPLES = {"An insult": "You are an idiot.", "Thanks": "Thanks, that helped a lot."}
_SWEARING = {"Swearing at nobody": "Holy shit, this pizza is good."}
_FOREIGN = {"de": {"German": "Du bist ein Idiot."}}


def examples(manifest: Manifest) -> dict[str, str]:
    foreign = {title: one for code in manifest.languages for title, one in _FOREIGN.get(code, {}).items()}
    return _EXAMPLES | (_SWEARING if manifest.allows_swearing else {}) | foreign


def decimals(graph: bool) -> int:
    """An int8 graph's second decimal depends on the CPU."""
    return 1 if graph else 2


def _literal(value: object) -> str:
    """Write texts and numbers as Python, on one line. JSON would split an emoji into two escapes."""
    written = json.dumps(value, ensure_ascii=False)
    return written if written.isprintable() else ascii(value)


def snippet(manifest: Manifest, repos: Sequence[str], toxic_label: str = "toxic") -> str:
    """Return code that defines `judge(text)` for a graph's repo, or for a target's and a concept model's."""
    kinds = manifest.concepts[: len(manifest.concepts) - manifest.added_concepts]
    thresholds = dict(zip(manifest.concepts, manifest.thresholds[1:], strict=True))
    swears_from = round(NEARLY * thresholds[SWEARING], 8) if manifest.allows_swearing and SWEARING in kinds else None
    return render(
        "snippet.py",
        literal=_literal,
        manifest=manifest,
        repos=repos,
        toxic_label=toxic_label,
        kinds=kinds,
        thresholds=thresholds,
        swears_from=swears_from,
        texts=list(examples(manifest).values()),
        decimals=decimals(len(repos) == 1),
    ).strip()


def printed(results: Sequence[ToxicityResult], graph: bool) -> str:
    """Return what `snippet` prints for the texts of these results."""
    present = ([name for name, score in result.concepts.items() if score.present] for result in results)
    return "\n".join(
        f"{result.toxic} {result.toxicity:.{decimals(graph)}f} {kinds} {result.text}"
        for result, kinds in zip(results, present, strict=True)
    )
