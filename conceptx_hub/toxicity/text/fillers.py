"""The English words that a reason leaves out of its quotations."""

import re

from conceptx_hub.toxicity.text.undisguise import undisguise

_MENTION = re.compile(r"@(?!ss|\$)\w")  # "@" also stands in for the first letter of one rude word.


# Words that say nothing about a kind of abuse, so a reason's quotation never starts or ends with one.
_FILLER_WORDS = frozenset(
    """a about after again all also am an and any are aren't as at be because been before being but by can can't cant
    could did didn't do does doesn't don't dont even ever for from get gets go going gonna got had has have he he's her
    here him his how i i'd i'll i'm i've if im in into is isn't it it's its just let like me more most much my no not
    now of oh on one only or other our out really s said say she she's should so some still such than that that's thats
    the their them then there there's these they they'll they're this those to too u ur us very was wasn't we we'll
    we're well were what what's when where which while who why will with won't would ya you you'd you'll you're you've
    your youre""".split()  # noqa: SIM905
)


def is_filler(word: str) -> bool:
    """Say whether a word tells nothing about a kind of abuse: a common one, or the name of whoever is addressed."""
    plain = (word if word.isascii() else undisguise(word)).lower()
    return plain in _FILLER_WORDS or bool(_MENTION.match(plain))
