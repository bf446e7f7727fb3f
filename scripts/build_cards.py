"""Write the shipped models' and the datasets' cards into model_cards/. No model is loaded."""

import argparse
from pathlib import Path

from conceptx_hub.hub.cards import Cards
from conceptx_hub.hub.repos import DATASETS, MODELS, PACKAGED, Release, Repo
from conceptx_hub.hub.stage import build_dataset
from conceptx_hub.toxicity.manifest import SMALL, STARTER

FOLDER = Path(__file__).parent.parent / "model_cards"
CARDS = (*MODELS, *PACKAGED, *DATASETS)


def _beside(repo: Repo) -> str:
    return "../space/README.md" if repo.type == "space" else f"{repo.part}.md"


def kept_card(part: str, sst2: str | None = None, civil_comments: str | None = None) -> str:
    """Return a card as it is published, but with a placeholder namespace and links that stay in the checkout."""
    cards = Cards(Release("your-name", sst2=sst2, civil_comments=civil_comments), _beside)
    if part in PACKAGED:
        return cards.model(part, SMALL.with_name(part))
    return (
        cards.model(part, STARTER)
        if part in MODELS
        else cards.dataset(part, build_dataset(part, cards.release.source_of(part)))
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sst2", help="A local copy of SST-2. Default: the Hub's.")
    parser.add_argument("--civil-comments", help="A local copy of Civil Comments. Default: the Hub's.")
    parser.add_argument("--only", nargs="+", choices=CARDS, default=CARDS)
    options = parser.parse_args()
    for part in options.only:
        card = kept_card(part, options.sst2, options.civil_comments)
        (FOLDER / f"{part}.md").write_text(card, "utf-8", newline="\n")
