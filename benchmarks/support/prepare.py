"""Write what the judge learns from: the training cases, read as the checker reads them.

python -m benchmarks.support.prepare DATA WORK
"""

import json
import lzma
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cachetools import LRUCache
from transformers import AutoTokenizer

from benchmarks.support.cases import Case, Mark
from benchmarks.support.splits import read_split
from conceptx_hub.files import atomic_file
from conceptx_hub.tracing.checking.claims import Claim
from conceptx_hub.tracing.checking.encoders import BASE, REVISION, TokenEmbedder, token_spans
from conceptx_hub.tracing.checking.reading import FINDINGS, Reader, windows
from conceptx_hub.tracing.plan import plan_trace

_DOUBTS = ["unsupported", "contradicted"]
_MISMATCHED = 0.12  # The share of right replies that are also set beside another site's sources.


def _faults(case: Case, claim: Claim) -> Iterator[Mark]:
    """Yield the part of each marked fault that lies in a claim. A mark often takes in the stop or space beside it."""
    for mark in case.marks:
        start, end = max(mark.start, claim.start), min(mark.end, claim.end)
        if mark.finding != "not_a_claim" and case.reply[start:end].strip(" \n,.;:"):
            yield Mark(start, end, mark.finding)


def right_findings(case: Case, claim: Claim) -> list[str]:
    """Return each finding that the labels allow."""
    if faults := {mark.finding for mark in _faults(case, claim)}:
        return _DOUBTS if "doubted" in faults else sorted(faults)
    if any(
        mark.start <= (claim.start + claim.end) / 2 <= mark.end for mark in case.marks if mark.finding == "not_a_claim"
    ):
        return ["not_a_claim"]
    # Only written chats mark what is not a claim, and only by whole sentences.
    is_part = len(case.reply[slice(*claim.sentence)].split()) > len(claim.text.split()) + 3 and claim.column is None
    return ["supported", "not_a_claim"] if case.origin == "ragtruth" or is_part else ["supported"]


def mismatched(cases: Sequence[Case]) -> Iterator[Case]:
    """Yield replies beside sources that are about something else, as when retrieval fails."""
    rng = random.Random(0)
    plain = [case for case in cases if not case.marks and case.kind in ("short", "sentence")]
    sites = [case for case in cases if case.origin == "written"]
    for case in rng.sample(plain, int(_MISMATCHED * len(plain))):
        other = rng.choice(sites)
        if case.origin == "written" and other.passage.split("/")[0] != case.passage.split("/")[0]:
            sources = [
                one for one in other.chat if one["role"] in ("system", "tool") or isinstance(one["content"], list)
            ]
            yield case._replace(chat=[*sources, case.chat[-1]], marks=[Mark(0, len(case.reply), "unsupported")])


def examples_of(cases: Sequence[Case]) -> Iterator[dict[str, Any]]:
    tokenizer = AutoTokenizer.from_pretrained(BASE, revision=REVISION, split_special_tokens=True)
    embedder, known = TokenEmbedder(), LRUCache(5000)

    def embed(texts: Sequence[str]) -> list[Any]:
        """A reply's versions share most of their clauses."""
        found = {text: known[text] for text in texts if text in known}
        if new := [text for text in texts if text not in found]:
            found.update(zip(new, embedder(new), strict=True))
        known.update(found)
        return [found[text] for text in texts]

    for case in cases:
        reader = Reader(plan_trace(case.chat, response=case.reply), case.reply, embed)
        for window in windows(reader.claims):
            reading = reader.with_evidence(window, reader.rank(window)[0])
            encoded = tokenizer(reading.premise, reading.text, verbose=False)
            faults = [
                (start + mark.start - claim.start, start + mark.end - claim.start)
                for claim, (start, _) in zip(reading.claims, reading.spans, strict=True)
                for mark in _faults(case, claim)
            ]
            yield {
                "origin": case.origin,
                "ids": encoded["input_ids"],
                "spans": token_spans(encoded[0], reading.spans),
                "faults": token_spans(encoded[0], faults),
                "right": [[one in right_findings(case, claim) for one in FINDINGS] for claim in reading.claims],
            }


def main(data: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    training = read_split(data, "train")
    examples = list(examples_of([*training, *mismatched(training)]))
    with atomic_file(work / "examples.json.xz") as draft:
        draft.write_bytes(lzma.compress(json.dumps(examples).encode()))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
