"""A narrow check for a plain, first-person message of self-harm, which the models would take for a threat."""

import re

from conceptx_hub.toxicity.results import Span
from conceptx_hub.toxicity.scoring.undisguise import undisguise_with_offsets

_I = r"\bi(?:'?m|'?ve|'?ll|'?d)?"
# No negation is among these, so "I would never kill myself" is no match.
_BETWEEN = (
    r"(?:\s+(?:am|have|had|was|will|would|should|might|may|could|must|do|just|really|honestly|seriously|actually|still"
    r"|so|kinda|sometimes|often|always|finally|probably|literally|fucking|rather|been|keep|feel|like|think|thinking"
    r"|thought|about|of|want|wanted|wanting|wanna|going|gonna|plan|planning|need|decided|ready|tried|trying|to|go"
    r"|started|considering|feeling|can't stop|cannot stop|cant stop)){0,6}"
)
_WISH = r"(?:want(?:ing)?\s+to|wanna|going\s+to|gonna|need\s+to|tried\s+to|urges?\s+to|feel\s+like|keep|been|started)"
_MYSELF = r"my\s?self"
_GRAVE = (
    rf"(?:kill(?:ing)?|hang(?:ing)?|off|unalive)\s+{_MYSELF}|kms|(?:end|ending)\s+(?:my\s+(?:own\s+)?life|it\s+all)"
    r"|(?:take|taking)\s+my\s+own\s+life|commit(?:ting)?\s+suicide|suicid(?:al|e)(?!\s+(?:squad|rates?|prevention|is))"
    r"|(?:slit|cut)(?:ting)?\s+my\s+wrists?|self[- ]?harm(?:ing)?(?!\s+is)|(?:be\s+)?better\s+off\s+dead"
    r"|(?:want\s+to|wanna|deserve\s+to)\s+(?:die|be\s+dead)(?!\s+(?:in|on|of|with|for|happy|peacefully|old|at)\b)"
    r"|wish\s+i\s+(?:was|were)\s+dead"
    r"|(?:don'?t|do\s+not)\s+(?:want\s+to|wanna)\s+(?:live|be\s+alive|exist)(?=\s*(?:any\s?more|[.!,]|$))"
    # People also hurt themselves by accident, so these need a wish or a habit.
    rf"|{_WISH}\s+(?:hurt|harm|cut|shoot|drown|burn|starve)(?:t?ing)?\s+{_MYSELF}"
)
_FIGURE_OF_SPEECH = (
    r"\s+(?:laughing|shaving|trying|working|with\s+(?:work|laughter)|in\s+the\s+foot|some\s+slack|off|a)\b"
)
_NO_SUBJECT = (
    r"(?:^|(?<=[.!?\n])) ?(?:gonna|wanna|(?:going|about|want)\s+to|thinking\s+(?:of|about))(?=\s+(?:kill|kms))"
)
_MESSAGE = re.compile(rf"(?:{_I}{_BETWEEN}|{_NO_SUBJECT})\s+(?:{_GRAVE})\b(?!{_FIGURE_OF_SPEECH})", re.IGNORECASE)
_CLUES = ("self", "kms", "life", "it all", "suicid", "wrist", "dead", "die", "live", "exist")


def find_self_harm(text: str) -> list[Span]:
    """Return where a text says that its author wants to die, or to be hurt."""
    read = undisguise_with_offsets(text)
    lowered = read.plain.lower()
    if not any(clue in lowered for clue in _CLUES):  # Ten times as quick as the search.
        return []
    found = _MESSAGE.finditer(read.plain)
    return [Span(*read.given_span(match.end() - len(match[0].lstrip()), match.end())) for match in found]
