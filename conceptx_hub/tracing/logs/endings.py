"""Where a chat's last reply stands, when the user may have had the last word."""

import re
from typing import Any

from conceptx_hub.tracing.logs.pieces import parts_of
from conceptx_hub.tracing.logs.values import fields_of

_FAREWELL = re.compile(
    r"\b(?:thanks?|thankyou|thx|tks|ty|tysm|cheers|appreciated?|(?:good)?bye|see you"
    r"|have a \w+ (?:day|one|evening|night|weekend)|gracias|merci|danke?|grazie|obrigad[oa]|bedankt)\b"
)
_ASSENT = re.compile(
    r"\b(?:ok|okay|alright|great|perfect|awesome|excellent|brilliant|wonderful|cool|nice|good|got it|i see|understood"
    r"|noted|will do|makes sense|helps|helped|helpful|useful|clear)\b|[\U0001f44d\U0001f64f]"
)
_FILLERS = re.compile(
    r"\b(?:(?:all|what) i (?:need|needed|wanted)(?: to know)?|(?:the|your) (?:help|time)|a|again|ah|all|and|answers?"
    r"|beaucoup|been|everything|exactly|explaining|explanation|for|i|info"
    r"|information|is|it|just|lot|many|much|muchas|no|nope|now|oh|quick|really|reply|s|so"
    r"|sounds|super|that|the|this|today|too|ve|very|vielen|was|you|your)\b"
)
# A question that ends a reply, unless it only asks whether that was all.
_OFFER = re.compile(r"(?:^|[.!?\n])(?![^.!?\n]*\b(?:else|other|more questions|(?:that|this) help))[^.!?\n]*\?\W*$")
_LONGEST = 200


def before_closing(chat: list[Any]) -> list[Any]:
    """Return the chat without the turns in which the user only thanks for its last reply or takes leave."""
    end = len(chat)
    while end and _words(chat[end - 1], "user"):
        end -= 1
    reply = fields_of(chat[end - 1]) if end else {}
    if reply.get("role") != "assistant" or not reply.get("content") or reply.get("tool_calls"):
        return chat
    asked = bool(_OFFER.search(_words(reply, "assistant")[-_LONGEST:]))
    return chat[:end] if all(_closes(_words(one, "user"), asked=asked) for one in chat[end:]) else chat


def _words(message: Any, role: str) -> str:
    """Return the text of a message of this role, unless it also holds something else, such as a picture."""
    fields = fields_of(message)
    texts = [fields_of(part).get("text") for part in parts_of(fields.get("content"))]
    return " ".join(map(str, texts)).lower() if fields.get("role") == role and all(texts) else ""


def _closes(words: str, *, asked: bool) -> bool:
    """Any other word may ask for something, and so does "OK" in answer to a question."""
    if len(words) > _LONGEST or re.search(r"[?\uff1f]", words):
        return False
    agrees = _ASSENT.search(words) and not re.search(r"\bno\b", words)
    closing = not asked if agrees else _FAREWELL.search(words)
    rest = _FILLERS.sub("", _ASSENT.sub("", _FAREWELL.sub("", words)))
    return bool(closing) and not re.search(r"\w", rest)
