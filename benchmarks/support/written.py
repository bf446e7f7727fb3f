"""The model-written chats in `recipes/support_chats`, whose README gives their markup.

python -m benchmarks.support.written FILE.toml    # checks a file, and counts its replies
"""

import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support.cases import Case, Mark

FOLDER = Path(__file__).parents[2] / "recipes/support_chats"
KINDS = ("short", "sentence", "long", "list", "table", "refusal", "courtesy")
_MARKUP = re.compile(r"\{(?P<choices>[^{}]*)\}|\[\[(?P<idle>.*?)\]\](?!\])", re.DOTALL)
_FINDINGS = {"!": "contradicted", "?": "unsupported"}


def _version(reply: str, slot: int | None, choice: int) -> tuple[str, list[Mark]]:
    """Return the reply with one choice in the slot that starts at `slot`, and the right one in each other."""
    text, marks, done = "", [], 0
    for found in _MARKUP.finditer(reply):
        text, done = text + reply[done : found.start()], found.end()
        if found["choices"] is None:
            piece, finding = found["idle"], "not_a_claim"
        else:
            piece, finding = found["choices"].split("~")[choice if found.start() == slot else 0], None
            if found.start() == slot:
                piece, finding = piece[1:], _FINDINGS[piece[0]]
        if finding:
            marks.append(Mark(len(text), len(text) + len(piece), finding))
        text += piece
    return text + reply[done:], marks


def versions(reply: str) -> Iterator[tuple[str, list[Mark]]]:
    """Yield the right reply, and then one for each planted error."""
    slots = {found.start(): found["choices"].split("~") for found in _MARKUP.finditer(reply) if found["choices"]}
    errors = [choice for choices in slots.values() for choice in choices[1:]]
    if re.search(r"[{}]|\[\[", _version(reply, None, 0)[0]) or not all(
        re.match(r"[!?].*\S", one, re.S) for one in errors
    ):
        raise ValueError(f"Broken markup: {reply!r}")
    yield _version(reply, None, 0)
    for slot, choices in slots.items():
        yield from (_version(reply, slot, choice) for choice in range(1, len(choices)))


def read_written(path: Path) -> Iterator[Case]:
    for site in tomllib.loads(path.read_text("utf-8"))["site"]:
        documents = [{"type": "text", "text": text, "origin": "document"} for text in site.get("documents", [])]
        opening = [{"role": "system", "content": site["system"]}] if "system" in site else []
        opening += [{"role": "user", "content": documents}] if documents else []
        opening += [{"role": "tool", "content": site["tool"]}] if "tool" in site else []
        for kind, *turns, reply in site["chats"]:
            if kind not in KINDS or len(turns) % 2 != 1 or not opening:
                raise ValueError(f"A chat needs sources, a kind, and the user's turn first and last: {reply!r}")
            asked = [{"role": ("user", "assistant")[at % 2], "content": turn} for at, turn in enumerate(turns)]
            for text, marks in versions(reply):
                if text.strip():
                    yield Case("written", kind, f"{path.stem}/{site['name']}", [*opening, *asked], text, marks)


if __name__ == "__main__":
    cases = list(read_written(Path(sys.argv[1])))
    print(f"{len({case.passage for case in cases})} sites")
    for (kind, wrong), count in sorted(Counter((case.kind, case.is_wrong) for case in cases).items()):
        print(kind, "wrong" if wrong else "right", count)
