"""Model and dataset cards, filled from what a pair recorded, from what it says, and from the rows of each dataset."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import CardData

from conceptx_hub.data.opening import is_table_name
from conceptx_hub.data.splits import Splits
from conceptx_hub.hub import language_figures, snippets
from conceptx_hub.hub.figures import Figures
from conceptx_hub.hub.markdown import render, text
from conceptx_hub.hub.repos import PACKAGED, Release, Repo
from conceptx_hub.licences import licence_of
from conceptx_hub.modelling.evaluation.record import recorded_evaluations
from conceptx_hub.modelling.evaluation.tables import report_tables
from conceptx_hub.toxicity.explainer import ToxicityExplainer
from conceptx_hub.toxicity.manifest import Manifest, shipped_as
from conceptx_hub.toxicity.results import ToxicityResult
from conceptx_hub.toxicity.scoring.preparation import english_only
from conceptx_hub.toxicity.scoring.windows import long_text_window
from conceptx_hub.toxicity.text.language import NAMES

EVALUATION_FILE = "EVALUATION.md"
_HUB_DATASETS = "https://huggingface.co/datasets/"
_PLAIN_ADDRESS = re.compile(r"https?://[\w./%~+-]+", re.ASCII)
_DETAILS = re.compile(r" \(\d{4}\)|,? (from earlier sets )?and (its|the|their) (writers and raters|writers|raters)")
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_DATASET_METADATA: dict[str, dict[str, Any]] = {
    "genderbias": {
        "pretty_name": "GenderBias (ConceptX Hub build)",
        "license": "mit",
        "task_categories": ["text-generation"],
        "language_creators": ["machine-generated"],
        "tags": ["conceptx", "explainability", "gender-bias", "synthetic"],
    },
    "sst2": {
        "pretty_name": "Filtered SST-2 with key words (ConceptX Hub build)",
        "license": "unknown",
        "task_categories": ["text-classification"],
        "annotations_creators": ["crowdsourced", "machine-generated"],
        "source_datasets": ["stanfordnlp/sst2"],
        "tags": ["conceptx", "explainability", "sentiment"],
    },
    "augmented": {
        "pretty_name": "Augmented toxicity set (ConceptX Hub build)",
        "license": ["mit", "cc0-1.0"],
        "task_categories": ["text-classification"],
        "annotations_creators": ["crowdsourced", "machine-generated"],
        "source_datasets": ["google/civil_comments"],
        "tags": ["conceptx", "toxicity", "synthetic", "not-for-all-audiences"],
    },
}
_COUNTED_COLUMN = {"genderbias": "domain", "sst2": "aspect", "augmented": "kind"}


def _datasets(training: dict[str, Any]) -> list[dict[str, Any]]:
    """Return one entry for each name among the datasets of a pair's recipe, and of the pairs that it went on from."""
    by_name: dict[str, dict[str, Any]] = {}
    for one in (training, *training.get("earlier", [])):
        known = set(by_name)
        for entry in one.get("data", {}).get("datasets", []):
            if entry["name"] not in known:
                same = by_name.get(entry["name"], {"credit": "", "licence": "", "url": "", "rows": 0})
                by_name[entry["name"]] = same | entry | {"rows": entry["rows"] + same["rows"]}
    return list(by_name.values())


def _hub_ids(training: dict[str, Any]) -> list[str]:
    """Return the training sets whose id is known: from a recipe's address, or because they were read from the Hub."""
    addressed = [entry["url"].removeprefix(_HUB_DATASETS) for entry in _datasets(training) if "://" in entry["url"]]
    names = dict.fromkeys([*addressed, *training.get("data", {}).get("sources", [])])
    return [name for name in names if _HUB_ID.fullmatch(name) and not is_table_name(name)]


def _credit(entry: dict[str, Any]) -> str:
    """Name and link a dataset, with its makers. The card thanks their raters once, and the side file has the rest."""
    name, makers = text(entry["name"]), _DETAILS.sub("", entry["credit"])
    link = f"[{name}]({entry['url']})" if _PLAIN_ADDRESS.fullmatch(entry["url"]) else name
    return f"{link}, {text(makers)}" if makers else link


def _licence(release: Release, manifest: Manifest) -> str:
    return (
        licence_of(manifest.training) or release.license or ("mit" if shipped_as(manifest.fingerprint) else "unknown")
    )


def _widget(part: str, title: str, result: ToxicityResult, toxic_label: str, decimals: int) -> dict[str, Any]:
    """The Hub shows an example's `output` where no provider serves the model."""
    kinds = {name: score.probability for name, score in result.concepts.items()}
    scores = kinds if part == "concept" else {toxic_label: result.toxicity}
    output = [{"label": label, "score": round(score, decimals)} for label, score in scores.items()]
    return {"text": result.text, "example_title": title, "output": output}


def _toxic_shares(rows: list[dict[str, Any]]) -> list[list[Any]]:
    """Return a table's rows: for each source, how many rows it has, and what share of them is toxic."""
    labels: dict[str, list[int]] = {}
    for row in rows:
        labels.setdefault(row["source"].partition("+")[0], []).append(row["label"])  # "+" leads to a disguise.
    return [[source, len(own), f"{sum(own) / len(own):.0%}"] for source, own in sorted(labels.items())]


def _pair_facts(folder: Path) -> dict[str, Any]:
    manifest = Manifest.load(folder)
    shipped = shipped_as(manifest.fingerprint)
    return {
        "manifest": manifest,
        "training": manifest.training,
        "shipped": shipped,
        "datasets": _datasets(manifest.training),
        "figures": Figures(recorded_evaluations(folder), bool(shipped)),
    }


@dataclass(frozen=True)
class Cards:
    """The cards of one release. `address` says where a link to another of its repos leads."""

    release: Release
    address: Callable[[Repo], str] = Repo.address
    evaluation_address: Callable[[Repo], str] = lambda repo: f"{repo.address()}/blob/main/{EVALUATION_FILE}"

    def _render(self, template: str, part: str, **facts: Any) -> str:
        repos, linked = {name: self.release.repo(name) for name in self.release.family}, self.release.linked
        links = {name: f"[{text(repos[name].name)}]({self.address(repos[name])})" for name in linked}
        return render(f"{template}.md", part=part, repos=repos, links=links, source=self.release.code, **facts)

    def _card(self, part: str, metadata: dict[str, Any], template: str, **facts: Any) -> str:
        return f"---\n{CardData(**metadata).to_yaml()}\n---\n\n{self._render(template, part, **facts)}"

    def links(self, part: str) -> str:
        """Return the section that links to the release's other repos."""
        return self._render("links", part)

    def evaluation(self, pair_folder: Path) -> str:
        """Return the long tables that go beside each of a pair's cards."""
        return render("evaluation.md", languages=language_figures, tables=report_tables, **_pair_facts(pair_folder))

    def model(
        self, part: str, pair_folder: Path, model: ToxicityExplainer | None = None, *, toxic_label: str = "toxic"
    ) -> str:
        """Return the card of a model's repo. `model` gives its sample output, and by default is the folder's."""
        facts, graph, repo = _pair_facts(pair_folder), part in ("onnx", *PACKAGED), self.release.repo(part)
        manifest, training = facts["manifest"], facts["training"]
        examples, measured = snippets.examples(manifest), "concepts" if part == "concept" else "target"
        results = (model or ToxicityExplainer.from_pretrained(pair_folder)).explain(examples.values())
        metadata = {
            "library_name": "onnx" if graph else "transformers",
            "pipeline_tag": "text-classification",
            "license": _licence(self.release, manifest),
            "language": manifest.languages if facts["shipped"] or not english_only(manifest) else None,
            "datasets": _hub_ids(training) or None,
            "tags": ["conceptx", "toxicity", "content-moderation", "explainability", "concept-gradients"],
            "widget": [
                _widget(part, title, result, toxic_label, snippets.decimals(graph))
                for title, result in zip(examples, results, strict=True)
                # A widget shows a bare score, which for swearing at nobody would look like a verdict.
                if part == "concept" or result.toxic == (result.toxicity >= manifest.thresholds[0])
            ],
            "model-index": facts["figures"].model_index(repo.name, measured, ", before int8" * (part == "onnx")),
        }
        quantized = part == "onnx" and "target" in self.release.linked
        if _HUB_ID.fullmatch(base := self.release.repo("target").id if quantized else training.get("base", "")):
            metadata |= {"base_model": base, "base_model_relation": "quantized" if quantized else "finetune"}
        ids = [repo.id] if graph else [self.release.repo(half).id for half in ("target", "concept")]
        return self._card(
            part,
            metadata,
            "model",
            **facts,
            graph=graph,
            measured=measured,
            snippet=snippets.snippet(manifest, ids, toxic_label),
            printed=snippets.printed(results, graph),
            first=results[0],
            credits=[_credit(entry) for entry in facts["datasets"] if entry["credit"]],
            languages=sorted(NAMES.get(code, code) for code in manifest.languages),
            license=metadata["license"],
            inherits_licence=licence_of(training),
            long_window=long_text_window(manifest.window),
            evaluation=f"[{EVALUATION_FILE}]({self.evaluation_address(repo)})",
        )

    def dataset(self, part: str, splits: Splits) -> str:
        """Return the card of a dataset of one split, which is staged as `data/<split>.parquet`."""
        [(split, rows)] = splits.items()
        files = [{"split": split, "path": f"data/{split}.parquet"}]
        metadata = {"language": ["en"], "configs": [{"config_name": "default", "data_files": files}]}
        facts = {}
        if part == "augmented":
            from conceptx_hub.adapting.repair.augment import published_lexicons
            from conceptx_hub.audit.lexicons import all_words

            facts = {"words": sorted(all_words(published_lexicons())), "sources": _toxic_shares(rows.to_pylist())}
        return self._card(
            part,
            _DATASET_METADATA[part] | metadata,
            part,
            **facts,
            split=split,
            rows=f"{len(rows):,}",
            types={field.name: str(field.type) for field in rows.schema},
            counted=_COUNTED_COLUMN[part],
            counts=sorted(Counter(rows[_COUNTED_COLUMN[part]].to_pylist()).items()),
        )
