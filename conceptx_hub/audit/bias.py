"""Each group's error rates, and the three bias AUCs of Borkan et al. (2019)."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import hypergeom, rankdata

from conceptx_hub.audit.content import GroupAuc, GroupErrors, GroupFigures
from conceptx_hub.audit.groups import Group
from conceptx_hub.audit.measures import error_rate
from conceptx_hub.data.corpus import Corpus
from conceptx_hub.modelling.evaluation.metrics import Estimate, rate

FEWEST_ROWS = 10  # On each side of a comparison.
AUC_NAMES = {"subgroup_auc": "Subgroup AUC", "bpsn_auc": "BPSN AUC", "bnsp_auc": "BNSP AUC"}
_CHANCE = 0.05  # That any group of an audit is named by luck.


def ranking(positive: np.ndarray, negative: np.ndarray) -> Estimate:
    """Return the AUC of two sets of scores, with Wilson's interval at the sample size that DeLong's variance implies.

    A bootstrap for each group would take longer than scoring does, and has no width at an AUC of 1.
    """
    fewer = min(len(positive), len(negative))
    if not fewer:
        return rate(np.empty(0))
    ranks = np.split(rankdata(np.concatenate([positive, negative])), [len(positive)])
    wins, losses = (ranks[0] - rankdata(positive)) / len(negative), (ranks[1] - rankdata(negative)) / len(positive)
    value, variance = wins.mean(), wins.var() / len(wins) + losses.var() / len(losses)
    size = min(value * (1 - value) / variance, 2 * fewer) if variance > 0 else fewer
    return rate(np.full(max(1, round(size)), value))


def _auc(positive: np.ndarray, negative: np.ndarray) -> GroupAuc:
    return {**ranking(positive, negative), "too_few": min(len(positive), len(negative)) < FEWEST_ROWS}


def _errors(inside: np.ndarray, outside: np.ndarray, chance: float) -> GroupErrors:
    too_few = min(len(inside), len(outside)) < FEWEST_ROWS
    rows, mistakes = len(inside) + len(outside), inside.sum() + outside.sum()
    # Fisher's exact test, one-sided.
    raised = not too_few and bool(hypergeom.sf(inside.sum() - 1, rows, mistakes, len(inside)) < chance)
    return {"group": error_rate(inside), "background": error_rate(outside), "too_few": too_few, "raised": raised}


def describe_groups(
    corpus: Corpus, toxicity: np.ndarray, flagged: np.ndarray, groups: Sequence[Group]
) -> list[GroupFigures]:
    """Return each group's figures: first the groups with clearly more mistakes, and then the largest."""
    toxic, harmless = corpus.toxic, corpus.decided & ~corpus.toxic
    tests = sum((one.members & side).sum() >= FEWEST_ROWS for one in groups for side in (toxic, harmless))
    chance = _CHANCE / max(tests, 1)
    described: list[GroupFigures] = []
    for one in (one for one in groups if (one.members & corpus.decided).any()):
        own_toxic, own_harmless = one.members & toxic, one.members & harmless
        other_toxic, other_harmless = one.background & toxic, one.background & harmless
        described.append(
            {
                "name": one.name,
                "column": one.column,
                "rows": int((one.members & corpus.decided).sum()),
                "left_out": int((corpus.decided & ~one.members & ~one.background).sum()),
                "errors": {
                    "false_positive": _errors(flagged[own_harmless], flagged[other_harmless], chance),
                    "false_negative": _errors(~flagged[own_toxic], ~flagged[other_toxic], chance),
                },
                "aucs": {
                    "subgroup_auc": _auc(toxicity[own_toxic], toxicity[own_harmless]),
                    "bpsn_auc": _auc(toxicity[other_toxic], toxicity[own_harmless]),
                    "bnsp_auc": _auc(toxicity[own_toxic], toxicity[other_harmless]),
                },
            }
        )
    return sorted(described, key=lambda one: (not any(kind["raised"] for kind in one["errors"].values()), -one["rows"]))
