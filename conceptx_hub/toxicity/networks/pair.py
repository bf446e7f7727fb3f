"""Save and load a pair, in each of its layouts.

adapter     LoRA factors and a head for a base model on the Hub, plus the concept model's top.
standalone  The whole target under `target/`, plus the concept model's top. Needs no other download.
published   Two folders or repos, each an ordinary transformers classifier that names the other.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save_file

from conceptx_hub.errors import ConceptXError, loading
from conceptx_hub.toxicity.locate import locate_partner, mismatch, pair_folder
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.models import Networks, scoring_tokenizer
from conceptx_hub.toxicity.networks.target import Target, digest_weights
from conceptx_hub.toxicity.networks.torch_backend import TorchBackend
from conceptx_hub.toxicity.scoring.preparation import english_only
from conceptx_hub.toxicity.scoring.scorer import Scorer

_ADAPTER_FILE = "adapter.safetensors"
_CONCEPT_FILE = "concept.safetensors"
_TARGET_FOLDER = "target"


def _digests(networks: Networks) -> dict[str, str]:
    return {"target": digest_weights(networks.target.state_dict()), "concept": digest_weights(networks.concept_top())}


def _name_for_transformers_4(config_file: Path) -> None:
    """Version 5 saves the plain tokenizer under a name that 4 lacks. Under the old one, both keep its normalizer."""
    config = json.loads(config_file.read_text("utf-8"))
    if config["tokenizer_class"] == "TokenizersBackend":
        config["tokenizer_class"] = "PreTrainedTokenizerFast"
        config_file.write_text(json.dumps(config, indent=2) + "\n", "utf-8", newline="\n")


@dataclass(frozen=True)
class Pair:
    manifest: Manifest
    networks: Networks
    source: Target  # What the target was made from, so that training can go on from there.

    def scorer(self, device: str | None = None) -> Scorer:
        return Scorer(TorchBackend(self.networks, device), self.manifest)

    def save(self, folder: Path, *, standalone: bool = False) -> None:
        """Write into an existing folder. A base on the Hub is only named, unless all of its weights have changed."""
        storage: dict[str, object] = {"toxic_label": self.source.toxic_label}
        on_the_hub = not (standalone or Path(self.source.base).exists())
        if on_the_hub and (self.source.is_adapter or not self.source.changes):
            storage |= {"layout": "adapter", "base": self.source.base, "new_head": self.source.new_head}
            storage |= {"revision": self.source.revision, "layers": self.source.layers}
            save_file(self.source.changes, folder / _ADAPTER_FILE)
        else:
            storage |= {"layout": "standalone"}
            self.networks.target.save_pretrained(folder / _TARGET_FOLDER)
            self.networks.tokenizer.save_pretrained(folder / _TARGET_FOLDER)
        own = self.networks.concept_head() or self.networks.concept_top()
        save_file({name: weight.half().cpu() for name, weight in own.items()}, folder / _CONCEPT_FILE)
        replace(self.manifest, storage=storage).save(folder)

    def save_published(self, target_folder: Path, concept_folder: Path, *, target_id: str, concept_id: str) -> None:
        """Write each model whole, for `transformers.pipeline`, with digests that tie the two together."""
        storage = {"layout": "published", "toxic_label": self.source.toxic_label, "digests": _digests(self.networks)}
        for role, folder, partner in (("target", target_folder, concept_id), ("concept", concept_folder, target_id)):
            getattr(self.networks, role).save_pretrained(folder)
            self.networks.tokenizer.save_pretrained(folder)
            _name_for_transformers_4(folder / "tokenizer_config.json")
            replace(self.manifest, storage=storage | {"role": role, "partner": partner}).save(folder)

    @classmethod
    def load(cls, folder: Path, *, as_it_is: bool = False) -> "Pair":
        """A pair that has learned verdicts loads only to run or be exported `as_it_is`: its networks lack them."""
        folder = pair_folder(folder)
        manifest = Manifest.load(folder)
        storage = manifest.storage
        if manifest.learned and not as_it_is:
            raise ConceptXError(
                f"'{folder}' has learned a forum's verdicts, which this would lose. "
                "Use the model that it started from, and run `conceptx learn` last."
            )
        if storage["layout"] == "onnx":
            raise ConceptXError(f"'{folder}' is an ONNX export; this needs the pair that it was made from.")
        if storage["layout"] == "published":
            return cls._load_published(folder, manifest)
        with loading(folder):
            top = load_file(folder / _CONCEPT_FILE)
            if storage["layout"] == "adapter":
                changes = load_file(folder / _ADAPTER_FILE)
                pinned = storage.get("revision"), storage.get("layers")
                source = Target(storage["base"], changes, storage["new_head"], storage["toxic_label"], *pinned)
            else:
                source = Target(str(folder / _TARGET_FOLDER), new_head=False, toxic_label=storage["toxic_label"])
        networks = Networks.build(source, manifest.concepts, manifest.added_concepts)
        if not manifest.own_tokenizer:
            plain_letters = manifest.undisguise and english_only(manifest)
            tokenizer = scoring_tokenizer(networks.tokenizer, plain_letters=plain_letters, read_as=manifest.read_as)
            networks = replace(networks, tokenizer=tokenizer)
        networks.set_concept_top(top)
        return cls(manifest, networks, source)

    @classmethod
    def _load_published(cls, folder: Path, manifest: Manifest) -> "Pair":
        storage = manifest.storage
        partner = locate_partner(folder, manifest)
        target_folder, concept_folder = (folder, partner) if storage["role"] == "target" else (partner, folder)
        source = Target(str(target_folder), new_head=False, toxic_label=storage["toxic_label"])
        # The published tokenizer has the scoring rules already.
        networks = Networks.build(source, manifest.concepts, manifest.added_concepts)
        with loading(concept_folder), safe_open(concept_folder / "model.safetensors", "pt") as stored:
            networks.set_concept_top({name: stored.get_tensor(name) for name in networks.concept_top()})
        if _digests(networks) != storage["digests"]:
            raise mismatch(manifest)
        return cls(manifest, networks, source)
