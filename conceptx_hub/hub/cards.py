"""Model and dataset cards, filled from what a pair recorded and from the rows of each dataset."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from huggingface_hub import CardData
from jinja2 import Environment, PackageLoader, StrictUndefined

from conceptx_hub.data.opening import is_table_name
from conceptx_hub.data.splits import Splits
from conceptx_hub.hub import language_figures
from conceptx_hub.hub.figures import Figures
from conceptx_hub.hub.markdown import table, text
from conceptx_hub.hub.repos import PACKAGED, Release, Repo
from conceptx_hub.modelling.evaluation.record import recorded_evaluations
from conceptx_hub.toxicity.manifest import Manifest, shipped_as
from conceptx_hub.toxicity.scoring.preparation import english_only
from conceptx_hub.toxicity.scoring.windows import long_text_window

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
_COUNTED_COLUMNS = {"genderbias": ["domain"], "sst2": ["aspect"], "augmented": ["kind", "label", "source"]}


@cache
def _templates() -> Environment:
    loader = PackageLoader("conceptx_hub.hub")
    environment = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters["text"] = text
    environment.globals |= {"table": table, "languages": language_figures}
    return environment


def _datasets(training: dict[str, Any]) -> list[list[Any]]:
    """Return a table's rows: one for each name among a recipe's datasets."""
    by_name: dict[str, dict[str, Any]] = {}
    for entry in training.get("data", {}).get("datasets", []):
        earlier = by_name.get(entry["name"], {})
        by_name[entry["name"]] = entry | earlier | {"rows": entry["rows"] + earlier.get("rows", 0)}
    return [[one.get(key, "") for key in ("name", "rows", "credit", "licence", "url")] for one in by_name.values()]


@dataclass(frozen=True)
class Cards:
    """The cards of one release. `address` says where a link to another of its repos leads."""

    release: Release
    address: Callable[[Repo], str] = Repo.address

    def _render(self, template: str, part: str, **facts: Any) -> str:
        repos = {name: self.release.repo(name) for name in self.release.family}
        links = {name: f"[{text(repo.id)}]({self.address(repo)})" for name, repo in repos.items()}
        facts["source"] = self.release.code
        body = _templates().get_template(f"{template}.md.jinja").render(part=part, repos=repos, links=links, **facts)
        return re.sub(r"\n{3,}", "\n\n", body).strip() + "\n"

    def _card(self, part: str, metadata: dict[str, Any], **facts: Any) -> str:
        return f"---\n{CardData(**metadata).to_yaml()}\n---\n\n{self._render(part, part, **facts)}"

    def links(self, part: str) -> str:
        """Return the section that links to the release's other repos."""
        return self._render("links", part)

    def model(self, part: str, pair_folder: Path, *, toxic_label: str = "toxic") -> str:
        """Return the card of a model's repo. It needs none of the pair's weights."""
        manifest = Manifest.load(pair_folder)
        shipped, training, graph = shipped_as(manifest.fingerprint), manifest.training, part in ("onnx", *PACKAGED)
        figures = Figures(recorded_evaluations(pair_folder), bool(shipped))
        base = self.release.repo("target").id if part == "onnx" else training.get("base", "")
        sources = ["google/civil_comments"] if shipped else training.get("data", {}).get("sources", [])
        datasets = [name for name in sources if _HUB_ID.fullmatch(name) and not is_table_name(name)]
        own_licence = self.release.license or ("mit" if shipped else "unknown")
        # TextDetox passes on its limits of use to the multilingual model, and so to all that go on from it.
        sets = [row for one in (*training.get("earlier", []), training) for row in _datasets(one)]
        license_id = "openrail++" if any("OpenRAIL++" in str(row[3]) for row in sets) else own_licence
        metadata = {
            "library_name": "onnx" if graph else "transformers",
            "pipeline_tag": "text-classification",
            "license": license_id,
            "language": manifest.languages if shipped or not english_only(manifest) else None,
            "datasets": datasets or None,
            "tags": ["conceptx", "toxicity", "explainability", "concept-gradients"],
            "model-index": figures.model_index(
                self.release.repo(part).name,
                "concepts" if part == "concept" else "target",
                ", before quantization" if part == "onnx" else "",
            ),
        }
        if _HUB_ID.fullmatch(base):
            metadata |= {"base_model": base, "base_model_relation": "quantized" if part == "onnx" else "finetune"}
        return self._card(
            part,
            metadata,
            manifest=manifest,
            training=training,
            shipped=shipped,
            graph=graph,
            datasets=_datasets(training),
            figures=figures,
            license=license_id,
            toxic_label=toxic_label,
            long_window=long_text_window(manifest.window),
        )

    def dataset(self, part: str, splits: Splits) -> str:
        """Return the card of a dataset whose splits are staged as `data/<split>.parquet`."""
        files = [{"split": name, "path": f"data/{name}.parquet"} for name in splits]
        metadata = {"language": ["en"], "configs": [{"config_name": "default", "data_files": files}]}
        columns = _COUNTED_COLUMNS[part]
        groups = Counter(
            (name, *(str(cell).partition("+")[0] for cell in row.values()))  # A source may end in "+<disguise>".
            for name, rows in splits.items()
            for row in rows.select(columns).to_pylist()
        )
        split, first = next(iter(splits.items()))
        return self._card(
            part,
            _DATASET_METADATA[part] | metadata,
            split=split,
            rows=f"{groups.total():,}",
            types={field.name: str(field.type) for field in first.schema},
            counts=table(
                ["Split", *map(str.capitalize, columns), "Rows"], ([*key, n] for key, n in sorted(groups.items()))
            ),
        )
