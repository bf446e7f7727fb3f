"""The rules for a card's front matter that the Hub's documentation gives. Only the real Hub has them all."""

import re

import yaml

_COLOURS = {"red", "yellow", "green", "blue", "indigo", "purple", "pink", "gray"}
_REPO_ID = re.compile(r"([\w.-]+/)?[\w.-]+", re.ASCII)


def front_matter(card):
    return yaml.safe_load(re.match(r"---\n(.*?)\n---\n", card, re.DOTALL)[1])


def card_errors(card, kind):
    data = front_matter(card)
    rules = {"license": "license" in data}
    if kind == "space":
        rules |= {
            "sdk": data.get("sdk") == "gradio" and "sdk_version" in data and "app_file" in data,
            "python_version": data.get("python_version") in ("3.10", "3.12"),
            "short_description": len(data.get("short_description", "")) <= 60,
            "colorFrom": {data.get("colorFrom"), data.get("colorTo")} <= _COLOURS,
        }
    elif kind == "dataset":
        rules["configs"] = all(config["data_files"] for config in data["configs"])
    else:
        results = [result for model in data.get("model-index", []) for result in model["results"]]
        rules |= {
            "library_name": "library_name" in data and "pipeline_tag" in data,
            "base_model": _REPO_ID.fullmatch(data.get("base_model", "none")),
            "base_model_relation": data.get("base_model_relation", "finetune") in ("finetune", "adapter", "quantized"),
            "model-index": all(
                _REPO_ID.fullmatch(result["dataset"]["type"]) and result["metrics"] for result in results
            ),
        }
    return [f'"{key}" is not valid' for key, holds in rules.items() if not holds]
