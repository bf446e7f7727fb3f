"""Derive conceptx_hub/prompts/resources/wordnet.tsv.gz from WordNet 3.0 and LemmInflect's dictionary of word forms.

apt-get install wordnet-base && pip install lemminflect==0.2.3
python scripts/build_lexicon.py /usr/share/wordnet
"""

import gzip
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lemminflect import getAllInflections

from conceptx_hub.prompts.lexicon import TAGS, regular_form

OUTPUT = Path(__file__).parent.parent / "conceptx_hub" / "prompts" / "resources" / "wordnet.tsv.gz"
PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
# WordNet's lexicographer files, by number.
CATEGORIES = re.findall(
    r"\S+",
    """all pert all top act animal artifact attribute body cognition communication event feeling food group location
    motive object person phenomenon plant possession process quantity relation shape state substance time body change
    cognition communication competition consumption contact creation emotion motion perception possession social
    stative weather ppl""",
)
WORD = re.compile(r"[a-z]+(-[a-z]+)*")
# The antonym of a rare sense reads as nonsense.
COMMON_SENSES = 2
FORM_OVERRIDES = {("person", "NNS"): "people"}


class Synset(NamedTuple):
    category: str
    words: list[str]
    pointers: list[tuple[str, str, int, int]]  # Symbol, target synset, source word, target word (0 for all).
    is_satellite: bool


def records(path: Path) -> Iterator[list[str]]:
    return (line.split("|")[0].split() for line in path.read_text().splitlines() if not line.startswith(" "))


def read_synsets(path: Path) -> dict[str, Synset]:
    synsets = {}
    for offset, category, kind, count, *rest in records(path):
        end = 2 * int(count, 16)
        words = [re.sub(r"\(.*", "", word).lower() for word in rest[:end:2]]
        fields = [rest[end + 1 + 4 * at : end + 5 + 4 * at] for at in range(int(rest[end]))]
        pointers = [(symbol, target, int(link[:2], 16), int(link[2:], 16)) for symbol, target, _, link in fields]
        synsets[offset] = Synset(CATEGORIES[int(category)], words, pointers, kind == "s")
    return synsets


def antonyms(lemma: str, senses: list[Synset], synsets: dict[str, Synset]) -> Iterator[str]:
    """Yield, sense by sense, the word's own antonyms, its synonyms', and those of the adjective it is similar to."""
    for sense in senses[:COMMON_SENSES]:
        heads = [synsets[target] for symbol, target, *_ in sense.pointers if symbol == "&" and sense.is_satellite]
        for synset in (sense, *heads):
            links = [
                (synset.words[source - 1] != lemma, synsets[target].words[word - 1])
                for symbol, target, source, word in synset.pointers
                if symbol == "!"
            ]
            yield from (antonym for _, antonym in sorted(links, key=lambda link: link[0]))


def irregular_forms(lemma: str, part: str) -> str:
    known = getAllInflections(lemma, {"n": "NOUN", "v": "VERB", "a": "ADJ", "r": "ADV"}[part])
    known.setdefault("VBN", known.get("VBD", ()))
    forms = {tag: FORM_OVERRIDES.get((lemma, tag)) or known[tag][0] for tag in TAGS.get(part, ()) if known.get(tag)}
    return " ".join(
        f"{tag}={form}" for tag, form in forms.items() if form != regular_form(lemma, tag) and WORD.fullmatch(form)
    )


def main(folder: Path) -> None:
    uses: Counter[tuple[str, str]] = Counter()
    for key, _, count in records(folder / "cntlist.rev"):
        lemma, sense = key.split("%")
        uses[lemma, " nvara"[int(sense[0])]] += int(count)
    lines = []
    for part, name in PARTS.items():
        synsets = read_synsets(folder / f"data.{name}")
        for lemma, _, count, *rest in records(folder / f"index.{name}"):
            if WORD.fullmatch(lemma):
                senses = [synsets[offset] for offset in rest[-int(count) :]]
                relations = sum(len(sense.pointers) for sense in senses)
                opposites = (word for word in antonyms(lemma, senses, synsets) if WORD.fullmatch(word))
                antonym = next((word for word in opposites if word != lemma), "")
                row = (lemma, part, uses[lemma, part], relations, senses[0].category, antonym)
                lines.append("\t".join([*map(str, row), irregular_forms(lemma, part)]))
    OUTPUT.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))
    print(f"{len(lines):,} entries, {OUTPUT.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
