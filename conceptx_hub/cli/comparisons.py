"""Two models' comparison, in a terminal. `compare`, `learn`, `calibrate` and `repair` all print it."""

from typing import TYPE_CHECKING

from conceptx_hub.cli.figures import print_table
from conceptx_hub.display import counted, printable, with_interval

if TYPE_CHECKING:
    from conceptx_hub.adapting.comparing import Comparison

_MEASURES = {
    "auc": ("AUC", ".3f"),
    "false_alarms": ("False alarms", ".1%"),
    "caught": ("Caught", ".1%"),
    "wrong": ("Wrong verdicts", ".1%"),
    "f1": ("F1", ".3f"),
    "wrong_removals": ("Wrong removals", ".1%"),
}
_OUTCOMES = {
    "better": "On these rows, {new} is clearly better.",
    "worse": "On these rows, {new} is clearly WORSE.",
    "mixed": "On these rows, {new} is clearly better in one way, and clearly worse in another.",
    "unclear": "These rows do not show {new} to be better or worse.",
}
_SIDES = (("old", ""), ("new", ""), ("change", "+"))
_EXAMPLES, _EXAMPLE_CHARACTERS = 2, 70


def _example(text: str) -> str:
    line = " ".join(text.split())
    return printable(line if len(line) <= _EXAMPLE_CHARACTERS else f"{line[: _EXAMPLE_CHARACTERS - 1]}…")


def print_compared(title: str, comparison: "Comparison", new: str = "the new model") -> None:
    toxic = comparison.corpus.toxic
    rows = (
        [name, *(with_interval(comparison.measures[key][side], sign + style) for side, sign in _SIDES)]
        for key, (name, style) in _MEASURES.items()
    )
    heading = f"{title}: {(~toxic).sum():,} harmless and {counted(int(toxic.sum()), 'toxic row')}, with 95% intervals"
    print_table(heading, ["", "Old", "New", "Change"], rows)
    actions = (
        [action, *(f"{one['harmless']:,} harmless, {one['toxic']:,} toxic" for one in sides.values())]
        for action, sides in comparison.action_counts().items()
    )
    print_table("What becomes of these rows", ["Action", "Old", "New"], actions)
    if differences := comparison.differences():
        kinds = (one.values() for one in comparison.changed_kinds())
        print_table(
            f"{counted(len(differences))} changed sides", ["Now", "Kind", "Rightly", "Wrongly"], map(list, kinds)
        )
        for now, right in (("flagged", True), ("flagged", False), ("passed", True), ("passed", False)):
            for one in [one for one in differences if (one["now"], one["right"]) == (now, right)][:_EXAMPLES]:
                print(f"Now {now}, {'rightly' if right else 'wrongly'}: {_example(one['text'])}")
        print()
    outcome = _OUTCOMES[comparison.outcome]
    if comparison.removes_worse:
        outcome += " Too many of the comments that it removes are harmless."
    elif comparison.outcome == "worse" and not comparison.verdicts_changed:
        outcome += " That is in how it ranks them: its verdicts have not clearly changed."
    elif toxic.all() or not toxic.any():
        outcome += f" They are all of one class, so they cannot show {'false alarms' if toxic.all() else 'catches'}."
    print(outcome.format(new=new), flush=True)
