"""Read what a visitor pastes: a chat as JSON, a chat as lines that name their speakers, or passages."""

import re
from typing import Any, NamedTuple

from conceptx_hub.app.tabs.pasted_json import values_in
from conceptx_hub.display import in_a_list
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.messages import ROLES, checked_chat
from conceptx_hub.tracing.logs import before_closing, read_chat
from conceptx_hub.tracing.sources import DOCUMENT
from conceptx_hub.tracing.splitting import is_numbered, passage_labels

_TITLE = r"[^\n{\[]{0,99}[^\n.!?{\[]"
_FENCED = re.compile(rf"(?P<title>{_TITLE}\n\s*)?```\w*[ \t]*\n(?P<body>.*)```", re.DOTALL)
_OPENING = r"""(?:\[\s*)?{\s*(?:["']|\w+\s*:)"""
_JSON = re.compile(rf"(?:{_TITLE}\n\s*)??(?P<json>{_OPENING}.*)", re.DOTALL)
# What a logger writes before a value has a time or a level, and what a program does is one name.
_STAMP = r"\d:\d\d|\d{4}[-/]\d\d[-/]\d\d|\d{10}|\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR)\b"
_LOG_PREFIX = re.compile(
    rf"""^(?:(?=\S)(?=[^\n{{"]{{,60}}(?:{_STAMP}))[^\n{{"]{{1,200}}?|\w+ ?[:=] ?)(?={_OPENING})""", re.MULTILINE
)
# Retrieved passages may be JSON too.
_CHAT_KEY = re.compile(r"""["']?\b(role|messages)["']?\s*:""")
_USE_KNOWN_SPEAKERS = "A chat's lines begin “User:”, “Assistant:”, “System:” or “Tool:”."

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

# A first line that is marked as a heading, or is a few words with no full stop.
_HEADING = re.compile(r"(?:#[^\n]{1,100}|[^\n]{1,80}:[*_]*|(?:[^\s.!?]{1,30} ){0,7}[^\s.!?]{1,30}(?=\n\n))\n")
_ENDS_A_SENTENCE = re.compile(r"[.!?\u3002][\"'\u201d)]*$")


class Pasted(NamedTuple):
    messages: list[dict[str, Any]]
    response: str | None = None  # A reply that is kept apart from the messages.
    passages: bool = False
    notes: tuple[str, ...] = ()  # How it was read, where the visitor may not expect that.


def read_pasted(text: str, question: str | None, reply: str | None = None) -> Pasted:
    """Return the chat, with the `question` as its last words and the `reply` in place of its own."""
    text = text.replace("\r\n", "\n").strip()
    fenced = _FENCED.fullmatch(text)
    bare = f"{fenced['title'] or ''}{fenced['body']}".strip() if fenced and "```" not in fenced["body"] else text
    pasted = _from_transcript(bare, text)
    if (found := _JSON.fullmatch(bare)) and (pasted.passages or not found.start("json")):
        pasted = _from_json(found["json"], text)
    elif pasted.passages and (prefix := _LOG_PREFIX.match(bare)):
        # Spaces keep the place that an error names.
        unprefixed = _LOG_PREFIX.sub(lambda one: " " * len(one[0]), bare)
        pasted = _from_json(unprefixed, text, f"“{prefix[0].strip()}” was taken for a log's prefix, and left out.")
    messages, response, _, notes = pasted
    if pasted.passages:
        if not (question or reply):
            raise ConceptXError(" ".join([*notes, "Add a question about the passages, or a reply to trace."]))
        asked = [{"type": "text", "text": question, "title": "question"}] if question else []
        return Pasted([{"role": "user", "content": messages[0]["content"] + asked}], reply, True, notes)
    own_reply = [{"role": "assistant", "content": response}] if response else []
    if question:
        messages, response = [*messages, *own_reply, {"role": "user", "content": question}], None
        notes += ("The Question box was added as the chat's last message. Empty it to trace the chat as it is.",)
    *before, last = before_closing(messages)
    if reply and (question or own_reply or last["role"] == "assistant"):
        notes += ("The Reply box was traced. Empty it to trace the chat's own reply.",)
        messages = messages if question or own_reply else before
    if not messages:
        raise ConceptXError("The chat holds only a reply. Add the turns or passages that came before it.")
    return Pasted(messages, reply or response, False, notes)


def _passages(text: str, *notes: str) -> Pasted:
    return Pasted([{"role": "user", "content": _passage_parts(text)}], passages=True, notes=notes)


def _from_json(text: str, whole: str, *notes: str) -> Pasted:
    try:
        values = values_in(text)
        records = values[0] if len(values) == 1 and isinstance(values[0], list) else values
        if all(isinstance(record, list) or (isinstance(record, dict) and "messages" in record) for record in records):
            if len(records) > 1:
                raise ConceptXError(f"This holds {len(records):,} chats. Paste one, or use `conceptx trace` for a log.")
            logged = read_chat(records[0])
        else:
            logged = read_chat(values[0] if len(values) == 1 else values)
        return Pasted(checked_chat(logged.messages), logged.response, notes=notes)
    except ConceptXError as error:
        if _CHAT_KEY.search(text):
            raise
        return _passages(whole, f"This was read as passages, since it is not a chat of a known form. {error}")


def _from_transcript(text: str, whole: str) -> Pasted:
    opening, messages = _read_transcript(text)
    if not messages:
        if names := _possible_speakers(text):
            return _passages(whole, f"This was read as passages, despite {in_a_list(names)}. {_USE_KNOWN_SPEAKERS}")
        return _passages(whole)
    notes = []
    if re.fullmatch(_TITLE, opening):
        notes.append(f"“{opening}” was taken for a title, and left out.")
    elif opening:
        messages.insert(0, {"role": "system", "content": opening})
        notes.append("The text before the first speaker was read as the system prompt.")
    last = messages[-1]
    if last["role"] != "assistant" and (names := _possible_speakers(last["content"].partition("\n")[2])):
        notes.append(f"No speaker is known by {in_a_list(names, 'or')}, so that text is part of the last message.")
        notes.append(_USE_KNOWN_SPEAKERS)
    return Pasted(messages, notes=tuple(notes))


def _labels(text: str) -> list[re.Match[str]]:
    """A name needs a colon, unless it is a heading."""
    return [label for label in _LABEL.finditer(text) if label["colon"] or re.search(r"[#*\[]", label[0])]


def _read_transcript(text: str) -> tuple[str, list[dict[str, Any]]]:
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


def _possible_speakers(text: str) -> list[str]:
    """Return the first few names that begin lines."""
    return list(dict.fromkeys(f"“{label['name']}:”" for label in _labels(text) if label["colon"]))[:3]


def _passage_parts(text: str) -> list[dict[str, Any]]:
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
