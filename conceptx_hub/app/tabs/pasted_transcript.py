"""Read a chat that is pasted as lines that name their speakers."""

import re
from typing import Any

from conceptx_hub.llm.messages import ROLES

_SPEAKERS = {role: role for role in ROLES} | {"human": "user", "ai": "assistant"}
# These begin lines of ordinary text too, such as an order's "Customer: Ann".
_NICKNAMES = dict.fromkeys(("customer", "client", "you", "me"), "user") | dict.fromkeys(
    ("bot", "chatbot", "agent", "model", "chatgpt", "gpt", "claude", "gemini", "copilot"), "assistant"
)
_TIME = r"[\[(]?\d{1,4}[-/:.]\d[-\d/:.,TZ+ ]{0,28}(?:[AP]M|UTC)?[\])]?"
_LABEL = re.compile(
    rf"^[ \t>#*_-]{{0,12}}(?:{_TIME}[ \t|*_-]{{0,6}})?\[?"
    rf"(?P<name>[^\W\d_]{{2,20}})(?: said)?\]?[*_]{{0,2}}(?:[ \t]{{1,3}}{_TIME}[*_]{{0,2}})?"
    r"(?:[ \t]{0,8}(?P<colon>:)(?:[*_]{1,2}(?!\w))?|[ \t\r]{0,8}$)",
    re.IGNORECASE | re.MULTILINE,
)


def _labels(text: str) -> list[re.Match[str]]:
    """A name needs a colon, unless it is a heading."""
    return [label for label in _LABEL.finditer(text) if label["colon"] or re.search(r"[#*\[]", label[0])]


def read_transcript(text: str) -> tuple[str, list[dict[str, Any]]]:
    """Return the text before the first speaker, and the messages. What is not a chat has none."""
    labels = [(label["name"].lower(), label) for label in _labels(text)]
    roles = {name: _SPEAKERS[name] for name, _ in labels if name in _SPEAKERS}
    for name, _ in labels:
        if name in _NICKNAMES and _NICKNAMES[name] not in roles.values():
            roles[name] = _NICKNAMES[name]
    turns = [(name, label) for name, label in labels if name in roles]
    if not turns:
        return text, []
    opening, first = text[: turns[0][1].start()].strip(), turns[0][0]
    if (opening or first not in _SPEAKERS) and not {"user", "assistant"} <= {*roles.values()}:
        return text, []
    ends = [*(label.start() for _, label in turns[1:]), len(text)]
    return opening, [
        {"role": roles[name], "content": text[label.end() : end].strip()}
        for (name, label), end in zip(turns, ends, strict=True)
    ]


def possible_speakers(text: str) -> list[str]:
    """Return the first few names that begin lines."""
    return list(dict.fromkeys(f"“{label['name']}:”" for label in _labels(text) if label["colon"]))[:3]
