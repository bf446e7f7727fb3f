"""A narrow check for a plain, first-person message of self-harm, which the models take for a threat or let pass."""

# ruff: noqa: RUF001 (the Cyrillic is real)

import re

from conceptx_hub.toxicity.results import Span
from conceptx_hub.toxicity.text.excerpts import Excerpt
from conceptx_hub.toxicity.text.markup import Post


def _pattern(source: str) -> re.Pattern[str]:
    """Let a space stand for any run of them within a line."""
    return re.compile(source.replace(" ", r"[^\S\n]{1,9}"), re.IGNORECASE)


_I = r"i(?:'?m|'?ve|'?ll|'?d|mma)?"
_LEAD = (
    r"(?:(?:am|have|had|was|will|would|should|might|may|could|must|do|just|really|honestly|seriously|actually|still|so"
    r"|very|kinda|sometimes|often|always|finally|probably|literally|fucking|rather|been|keep|feel|feeling|like|think"
    r"|thinking|thought|about|of|want|wanted|wanna|going|gonna|plan|planning|intend|need|decided|ready|tried|to) ){0,6}"
)
_MYSELF = r"my(?: )?self"
_WISH = r"(?:want(?:ing)? to|wanna|going to|gonna|will|need to|tried to|urges? to)"
_TO_DIE = (
    r"(?:want to|wanna|deserve to) (?:just |fucking )?(?:die|be dead)(?! (?:in my own|on|of|with|for|happy|old|at)\b)"
)
# These say whose life it is, so they need no subject.
_OWN_DEATH = (
    rf"(?:kill|hang|unalive) {_MYSELF}|(?:(?<=to\s)|(?<=nna\s)|(?<=ll\s))kms"
    r"|(?:end|ending) my (?:own )?life|(?:take|taking) my own life"
    rf"|(?:killing|hanging) {_MYSELF}(?! (?:laughing|trying|working|to|at|with|over)\b)"
    r"|slit(?:ting)? my (?:own )?(?:wrists?|throat)"
)
_AFTER_I = (
    rf"{_TO_DIE}|end(?:ing)? it all(?! with)|wish i (?:was|were) dead|(?:be )?better off dead"
    r"|(?:don'?t|do not) (?:want to|wanna) (?:live|be alive|exist)(?= any(?: )?more|[.!,\n]|$)"
    r"|(?:commit(?:ting)?|attempted|considering|contemplating|thinking (?:of|about)) suicide"
    rf"|(?:having |have )suicidal thoughts|(?<!think\s)(?<!like\s)suicidal|{_WISH} overdose|self[-\s]?harm(?:ing|ed)"
    # People also hurt themselves by accident, so these need a wish or a habit, and no place.
    rf"|(?:{_WISH} (?:hurt|harm|cut|shoot|drown) {_MYSELF}"
    rf"|(?:started )?(?:cutting|harming) {_MYSELF}|cut {_MYSELF} again)"
    r"(?! (?:shaving|on|at|in|out|off|a|another|some|doing|if)\b)"
)
_MESSAGE = _pattern(
    rf"\b(?:(?:{_I} )?{_LEAD}(?:{_OWN_DEATH})|{_I} {_LEAD}(?:{_AFTER_I})"
    rf"|(?:^|(?<=\band\s)|(?<=\bmakes\sme\s))(?:just )?{_TO_DIE})\b"
)
_DENIAL = _pattern(
    r"(?:(?<!why\s)\bnot|\bnever|(?:do|did|wo|would)n'?t|\b(?:told|tells?|telling) me)(?: [\w']+){0,2} $"
)
_AND_OTHERS = _pattern(rf"{_MYSELF},? and (?:then )?(?=(?:you|u|your|everyone|everybody|all|my|them|him|her)\b)")
_SELF_BLAME = _pattern(r"\bi(?:'?m| am) (?:(?!you|and\b|going\b|gonna\b)[\w']+(?: |(?=[,.!?\n]|$))){1,6}")
# "I will kill myself", in the default model's other languages. It takes each for a threat, which a policy may remove.
_ELSEWHERE = _pattern(
    r"\b(?:me (?:voy a|quiero) (?:matar|suicidar)|(?:voy a|quiero) (?:matarme|suicidarme|quitarme la vida)"
    r"|(?:vou|quero) me (?:matar|suicidar)|(?:vou|quero) (?:matar|suicidar)-me"
    r"|(?:vais|veux|envie de) me (?:tuer|suicider|pendre)"
    r"|ich (?:bringe? mich (?:\w+ )?(?<!nicht\s)um|(?:will|werde|möchte) mich (?:umbringen|töten))"
    r"|(?:voglio|vorrei) (?:uccidermi|ammazzarmi|suicidarmi)|mi (?:ammazzo|uccido)"
    r"|ik (?:ga|wil) (?:mezelf (?:doden|vermoorden|van kant maken)|zelfmoord plegen)"
    r"|zabij[ęe] si[ęe]|si[ęe] zabij[ęe]|chc[ęe] si[ęe] zabi[ćc]"
    r"|kendimi öldür(?:eceğim|ücem|mek istiyorum)|intihar (?:edeceğim|edicem|etmek istiyorum)"
    r"|(?:aku|saya) (?:mau|ingin|akan) bunuh diri"
    r"|убью себя|себя убью|хочу (?:убить себя|покончить с собой)|покончу с собой"
    r"|[ву]б['’]ю себе|хочу [ву]бити себе|سأقتل نفسي|سأنتحر|أريد أن (?:أنتحر|أقتل نفسي)"
    r")\b(?! (?:de|a|à|di|en|\w+ando|\w+endo)\b)"
    r"|मैं (?:खुद को मार (?:दूंग|डालूंग)|आत्महत्या कर (?:लूंग|रह))[ाी]"
    r"|我(?:要|想)自[杀殺]|自殺(?:したい|します)|자살(?:하고 싶|할 ?거)"
)
_DENIAL_ELSEWHERE = _pattern(r"\b(?:no|não|nao|non|nie|ne|не|nunca|لن|لا) $")
_CLUES = ("self", "kms", "life", "it all", "suicid", "slit", "dead", "die", "live", "exist", "overdose")


def find_self_harm(post: Post) -> list[Span]:
    """Return where a text says that its author wants to die, or to be hurt."""
    text, readings = post.given, (post.readings()[-1], *post.unseen_readings())
    foreign = (Span(*found.span()) for found in _ELSEWHERE.finditer(text))
    meant = {span for span in foreign if not _DENIAL_ELSEWHERE.search(text, max(0, span.start - 20), span.start)}
    return sorted(meant.union(*map(_messages_in, readings)))


def _messages_in(read: Excerpt) -> list[Span]:
    plain, lowered = read.plain, read.plain.lower()
    if not any(clue in lowered for clue in _CLUES):  # Far quicker than the search.
        return []
    found = (match.span() for match in _MESSAGE.finditer(plain))
    return [Span(*read.given_span(a, b)) for a, b in found if not _DENIAL.search(plain, max(0, a - 60), a)]


def aimed_at_the_author(post: Post, message: list[Span]) -> list[Span]:
    """Return the words to leave out when looking for abuse: the message, and what its author says of themselves.

    Of "I will kill myself and all of you", the threat to the others stays.
    """
    read = post.readings()[-1]
    shared = [Span(*read.given_span(*match.span())) for match in _AND_OTHERS.finditer(read.plain)]
    blame = [Span(*read.given_span(*match.span())) for match in _SELF_BLAME.finditer(read.plain)]
    kept = {span.start for span in shared}
    own = [span for span in (*message, *blame) if kept.isdisjoint(range(*span))]
    return own + shared
