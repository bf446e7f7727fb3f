"""Number pasted passages as the visitor would count them."""

import re
from typing import Any

from conceptx_hub.tracing.labels import is_numbered, passage_labels
from conceptx_hub.tracing.sources import DOCUMENT

# A first line that is marked as a heading, or is a few words with no full stop.
_HEADING = re.compile(r"(?:#[^\n]{1,100}|[^\n]{1,80}:[*_]*|(?:[^\s.!?]{1,30} ){0,7}[^\s.!?]{1,30}(?=\n\n))\n")
_ENDS_A_SENTENCE = re.compile(r"[.!?\u3002][\"'\u201d)]*$")


def passage_parts(text: str) -> list[dict[str, Any]]:
    """Return the passages as content parts. Those with no numbers or headings of their own get numbers."""
    document = {"type": "text", "origin": DOCUMENT}
    found = _HEADING.match(text)
    heading, body = (found[0].strip(), text[found.end() :].strip()) if found else ("", text)
    passages = re.split(r"\n\s*\n", body)
    lines = [line.strip() for line in body.splitlines()]
    if len(passages) == 1 and all(_ENDS_A_SENTENCE.search(line) or line[:2] in ("- ", "* ") for line in lines):
        passages = lines
    labels = passage_labels(text, [line.start() for line in re.finditer(r"(?m)^[ \t]*\S", text)])
    # A numbered list inside one of several paragraphs numbers no passage.
    openings = [labels[0], *(passage_labels(one, [0])[0] for one in passages)] if len(passages) > 1 else labels
    if any(map(is_numbered, openings)) or len({label for label in labels if label and not is_numbered(label)}) > 1:
        return [document | {"text": text}]
    parts = [document | {"text": one, "title": f"passage {number}"} for number, one in enumerate(passages, 1)]
    return [document | {"text": heading}, *parts] if heading else parts
