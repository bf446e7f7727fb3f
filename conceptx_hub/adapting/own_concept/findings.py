"""An added concept's figures in plain words."""

from typing import Any

from conceptx_hub.data.tables import listed
from conceptx_hub.display import with_interval

_ANSWERS = {
    "raises": "Yes: the words of “{}” raise this model's toxicity, by more than random words do.",
    "lowers": "The words of “{}” lower this model's toxicity, by more than random words do.",
    "slight": "The words of “{}” move this model's toxicity by more than random words do, but only slightly.",
    "unclear": "It is unclear whether this model leans on “{}”: its words alone do not show it.",
    "none": "No sign that this model leans on “{}”, in these examples.",
}


def _beside_random(measure: dict[str, Any]) -> str:
    return f"{measure['random_low']:z.2f} to {measure['random_high']:z.2f}"


def _removal(removal: dict[str, Any] | None, words: list[str]) -> list[str]:
    if removal is None:
        return ["Too few examples hold both its words and others to try them without. Give whole comments."]
    return [
        f"Its words: {listed(words, 25)}.",
        f"They add {removal['value']:z.2f} to the toxicity of the {removal['examples']} examples that hold them, "
        f"whose mean is {removal['toxicity']:.2f}. As many random words add {_beside_random(removal)}.",
        f"Over the threshold: {removal['over_threshold']} of those examples, and {removal['over_threshold_without']} "
        "with its words taken out.",
    ]


def _quality(quality: dict[str, Any], by_the_user: bool) -> list[str]:
    against = "your counter-examples" if by_the_user else "made counter-examples, which are easier than real ones"
    lines = [
        f"Cross-validated against {against}, its AUC is {with_interval(quality['auc'], '.2f')}. "
        f"Chance gets 0.50, and toxicity alone {quality['verdict_auc']['value']:.2f}.",
        f"It finds {quality['examples_found']['value']:.0%} of the examples, "
        f"and fires on {quality['false_alarms']['value']:.0%} of the counter-examples.",
    ]
    poor = "It was learned too poorly to trust its scores or its gradient. More examples, or more alike ones, may help."
    return lines + [poor] * (not quality["trusted"])


def findings(report: dict[str, Any]) -> list[str]:
    gradient = report["gradient"]
    return [
        _ANSWERS[report["answer"]].format(report["concept"].replace("_", " ")),
        *_removal(report["removal"], report["words"]),
        f"Its Concept Gradient, scaled to its spread, is {gradient['value']:z.2f}. "
        f"Random concepts get {_beside_random(gradient)}.",
        *_quality(report["quality"], report["judged_on_counter_examples"]),
    ]
