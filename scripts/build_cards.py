"""Write the shipped models' and the datasets' cards into model_cards/. Each model is run, for its sample output."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from conceptx_hub import ToxicityExplainer
from conceptx_hub.hub.cards import Cards
from conceptx_hub.hub.repos import DATASETS, MODELS, PACKAGED, Release, Repo
from conceptx_hub.hub.stage import build_dataset
from conceptx_hub.modelling.export.graph import export_onnx
from conceptx_hub.toxicity.manifest import STARTER
from conceptx_hub.toxicity.networks.pair import Pair

FOLDER = Path(__file__).parent.parent / "model_cards"
CARDS = (*MODELS, *PACKAGED, *DATASETS)


def _beside(repo: Repo) -> str:
    return "../space/README.md" if repo.type == "space" else f"{repo.part}.md"


def _folder_of(part: str) -> Path:
    return STARTER.with_name(part) if part in PACKAGED else STARTER


def _evaluation_of(repo: Repo) -> str:
    return f"evaluation/{_folder_of(repo.part).name}.md"


def kept_files(
    part: str, model: ToxicityExplainer | None = None, sst2: str | None = None, civil_comments: str | None = None
) -> dict[Path, str]:
    """Return a card, and any tables beside it, with a placeholder namespace and links that stay in the checkout."""
    cards = Cards(Release("your-name", sst2=sst2, civil_comments=civil_comments), _beside, _evaluation_of)
    card, folder = FOLDER / f"{part}.md", _folder_of(part)
    if part in DATASETS:
        return {card: cards.dataset(part, build_dataset(part, cards.release.source_of(part)))}
    tables = FOLDER / _evaluation_of(cards.release.repo(part))
    return {card: cards.model(part, folder, model), tables: cards.evaluation(folder)}


def _starters_export() -> ToxicityExplainer:
    with TemporaryDirectory() as folder:
        export_onnx(Pair.load(STARTER), Path(folder, "export"))
        return ToxicityExplainer.from_pretrained(Path(folder, "export"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sst2", help="A local copy of SST-2. Default: the Hub's.")
    parser.add_argument("--civil-comments", help="A local copy of Civil Comments. Default: the Hub's.")
    parser.add_argument("--only", nargs="+", choices=CARDS, default=CARDS)
    options = parser.parse_args()
    for part in options.only:
        model = _starters_export() if part == "onnx" else None
        for path, content in kept_files(part, model, options.sst2, options.civil_comments).items():
            path.write_text(content, "utf-8", newline="\n")
