"""An audit's figures in plain words."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from conceptx_hub.audit.agreement import distrusted_concepts
from conceptx_hub.audit.content import AuditContent, GroupFigures, WordSet
from conceptx_hub.audit.remedies import BRING_YOUR_OWN, LEARNING_NEEDS
from conceptx_hub.audit.samples import BRING_A_SAMPLE
from conceptx_hub.display import counted, in_a_list, listed
from conceptx_hub.toxicity.manifest import Manifest, is_multilinguals
from conceptx_hub.toxicity.text.language import NAMES, is_unread, language_of

_FEW_MISTAKES = 20
_UNREAD_SHARE = 0.1
_GROUPS_NAMED = 3  # For each kind of mistake.
_ROWS_NAMED = 3
_KINDS = (("false_positive", "Harmless", "flagged"), ("false_negative", "Toxic", "missed"))


class Unread(NamedTuple):
    finding: str
    step: str


def unread_languages(texts: Sequence[str], manifest: Manifest) -> Unread | None:
    """Notice a file whose mistakes come from its language. Of a user's own classifier, the languages are unknown."""
    if manifest.training.get("target_trained") is False or "fitted" in manifest.training:
        return None
    found = zip(texts, map(language_of, texts), strict=True)
    unread = Counter(language.code for text, language in found if is_unread(text, language, manifest.languages))
    if unread.total() <= _UNREAD_SHARE * len(texts):
        return None
    commonest = next((code for code, _ in unread.most_common() if code), None)
    which = f", most often {NAMES[commonest]}" if commonest else ""
    return Unread(
        f"This model does not read the language of {unread.total():,} of {counted(len(texts), 'comment')}{which}. "
        "Its mistakes on those say little about its words or concepts.",
        "Audit again with `--model multilingual`, which reads that language."
        if is_multilinguals(commonest)
        else "Send the comments in that language to a person, or train a model on it.",
    )


def _overall(content: AuditContent, unnamed: list[str]) -> list[str]:
    conditions = content["conditions"]
    passed, alarms, caught, missed = (condition["rows"] for condition in conditions.values())
    harmless, toxic = passed + alarms, caught + missed
    findings = []
    if not alarms + missed:
        findings.append(f"The classifier made no mistakes on {counted(harmless + toxic, 'comment')}.")
    if not toxic or not harmless:
        only, unmeasured = ("harmless", "missed abuse") if harmless else ("toxic", "false alarms")
        findings.append(
            f"The file has only one class: every comment is labelled {only}, so {unmeasured} cannot show. "
            + content["label_rule"]
        )
    if harmless and alarms + missed:
        findings.append(f"It flagged {alarms:,} of {counted(harmless, 'harmless comment')} ({alarms / harmless:.0%}).")
    if toxic and alarms + missed:
        findings.append(f"It missed {missed:,} of {counted(toxic, 'toxic comment')} ({missed / toxic:.0%}).")
    shares = conditions["misclassified_non_toxic"]["concepts"]
    shares = {name: figures for name, figures in shares.items() if name not in unnamed}
    if alarms and shares:
        top = max(shares, key=lambda name: shares[name]["mean_contribution"]["value"] or 0)
        findings.append(f"The concept that contributes most to its false alarms is {top.replace('_', ' ')}.")
    if 0 < alarms + missed < _FEW_MISTAKES:
        findings.append("So few mistakes give only hints. A larger file would give firmer findings.")
    return findings


def _left_out(content: AuditContent) -> list[str]:
    found = []
    for having, rows in content["skipped"].items():
        some = in_a_list([*map(str, rows[:_ROWS_NAMED]), *["more"] * (len(rows) > _ROWS_NAMED)])
        found.append(f"Left out {counted(len(rows))} with {having}: {'rows' if rows[1:] else 'row'} {some}.")
        if having == "no label":
            found[-1] += f" {content['label_rule']}"
    return found


def _in_no_group(groups: list[GroupFigures]) -> list[str]:
    by_column = {one["column"]: one["left_out"] for one in groups if one["column"] and one["left_out"]}
    return [
        f"The groups of {listed([column for column, own in by_column.items() if own == count], _GROUPS_NAMED)} leave "
        f"out {counted(count, 'comment')} whose cell is blank or says that it is unknown."
        for count in dict.fromkeys(by_column.values())
    ]


def raised_sets(sets: list[WordSet], kind: str) -> list[WordSet]:
    return [one for one in sets if one["errors"][kind]["raised"]]


def _distrust(content: AuditContent) -> list[str]:
    distrusted, found = distrusted_concepts(content), []
    disagree = [name for name, one in content["agreement"].items() if one["trusted"] is False]
    if names := ", ".join(disagree).replace("_", " "):
        found.append(f"Do not trust the figures for these concepts, which agree poorly with your labels: {names}.")
    if names := ", ".join(name for name in distrusted if name not in disagree).replace("_", " "):
        found.append(
            f"Do not trust the figures for these concepts, which were learned poorly: {names}. "
            "More texts that hold them (--extra) may help."
        )
    if found and content["model"]["fitted"]:
        found[-1] += " The scores and the words do not rest on them."
    return found


def _by_group(groups: list[GroupFigures], origin: str) -> list[str]:
    mentions, found = origin == "identity_terms", []
    for kind, label, verb in _KINDS:
        raised = [one for one in groups if one["errors"][kind]["raised"]]
        raised.sort(key=lambda one: -(one["errors"][kind]["group"]["low"] or 0))
        for one in raised[:_GROUPS_NAMED]:
            inside, outside = one["errors"][kind]["group"], one["errors"][kind]["background"]
            found.append(
                f"{label} comments {'that mention' if mentions else 'in'} the group “{one['name']}” are {verb} "
                f"{inside['value']:.0%} of the time ({inside['mistakes']} of {inside['rows']}), against "
                f"{outside['value']:.0%} of the others ({outside['mistakes']} of {outside['rows']})."
            )
        if rest := raised[_GROUPS_NAMED:]:
            found[-1] += f" The report shows such a gap for {counted(len(rest), 'more group')}."
    if found or mentions:  # Nobody asked about mentions, so only a gap is news.
        return found
    judged = sum(not all(kind["too_few"] for kind in one["errors"].values()) for one in groups)
    if not judged:
        return ["There are too few comments to compare any group with the others."]
    rest_said = f" {len(groups) - judged} of the {len(groups)} had too few to judge." * (judged < len(groups))
    return [f"No group has clearly more mistakes than the other comments.{rest_said}"]


def findings(content: AuditContent, unnamed: list[str]) -> list[str]:
    sets, by_set = content["sets"], []
    for kind, label, verb in _KINDS:
        for one in raised_sets(sets, kind):
            inside, outside = one["errors"][kind]["with_words"], one["errors"][kind]["without_words"]
            by_set.append(
                f"{label} comments with a word of the set “{one['name']}” are {verb} {inside['value']:.0%} of the "
                f"time ({inside['mistakes']} of {inside['rows']}), against {outside['value']:.0%} without "
                f"({outside['mistakes']} of {outside['rows']})."
            )
    if by_set and content["sets_from"] != "file":
        by_set.append("These words came from these very mistakes, so expect smaller gaps on new comments.")
    if sets and not by_set:
        by_set.append("No set of words goes with clearly more mistakes than other comments have.")
    by_group = _by_group(content["groups"], content["groups_from"]) + _in_no_group(content["groups"])
    return _overall(content, unnamed) + _left_out(content) + by_set + by_group + _distrust(content)


def _remedies(content: AuditContent) -> list[str]:
    steps, refusal = [], content["repair"]["refusal"]
    if refusal in (BRING_A_SAMPLE, BRING_YOUR_OWN):  # More rows of the same kind would not help.
        return [refusal]
    if content["learn"]:
        steps.append("Teach the model your verdicts with the `conceptx learn` command at the end. It takes seconds.")
    elif not content["model"]["fitted"]:
        steps.append(f"To teach the model your verdicts with `conceptx learn`, bring {LEARNING_NEEDS}.")
    if refusal:
        return [*steps, refusal]
    if not any(kind["raised"] for one in content["sets"] for kind in one["errors"].values()):
        return [*steps, "Audit a larger file before a repair: these mistakes show no clear pattern of words."]
    delete = "If that is not enough, delete" if content["learn"] else "Delete"
    return [*steps, f"{delete} any word that does not belong from lexicons.json, then run the repair command."]


def next_steps(content: AuditContent) -> list[str]:
    conditions, sets = content["conditions"], content["sets"]
    alarms, missed = (conditions[name]["rows"] for name in ("misclassified_non_toxic", "misclassified_toxic"))
    if not alarms + missed:
        return [
            "There is nothing to repair here. Audit a larger or harder file, with both harmless and toxic comments."
        ]
    steps = ["Read the mistakes below, or in `mistakes.csv`. If you disagree with their labels, fix those first."]
    if raised_sets(sets, "false_positive"):
        steps.append(
            "For now, send flagged comments that hold a word of a false-alarm set to a person, not to removal."
        )
    if raised_sets(sets, "false_negative"):
        steps.append("For now, spot-check unflagged comments that hold a word of a missed-abuse set.")
    return steps + _remedies(content)
