"""Short lists of English words."""

import re

from conceptx_hub.toxicity.text.undisguise import undisguise

_MENTION = re.compile(r"@(?!ss|\$)\w")  # "@" also stands in for the first letter of one rude word.


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that say nothing about a kind of abuse, so a reason's quotation never starts or ends with one.
FILLER_WORDS = _words(
    """a about after again all also am an and any are aren't as at be because been before being but by can can't cant
    could did didn't do does doesn't don't dont even ever for from get gets go going gonna got had has have he he's her
    here him his how i i'd i'll i'm i've if im in into is isn't it it's its just let like me more most much my no not
    now of oh on one only or other our out really s said say she she's should so some still such than that that's thats
    the their them then there there's these they they'll they're this those to too u ur us very was wasn't we we'll
    we're well were what what's when where which while who why will with won't would ya you you'd you'll you're you've
    your youre"""
)

# Common in English and its chat slang, and rare in other languages: so not "a", "in", "is", "no", "to" or "was".
ENGLISH_MARKERS = _words(
    """about afk ain't aint always and any are aren't ass because been being brb bro bruh btw but can't cant could did
    didn't does doesn't don't dont dude dumb ez from get gg going gonna good got gotta gtfo hate hello here him his
    how i'd i'll i'm i've idk if imo into isn't it it's its just know like lmao lmfao lol love much my n00b nah never
    nice noob not now omg only other our out people please pls plz really right rofl said say she should shut smh some
    sorry stfu such suck sucks tbh than thank thanks that that's thats the their them then there these they they're
    think this those thx too ugly ur very wanna were what what's whats when where which who why with won't would wtf
    yeah yes you you'll you're you've your youre yourself"""
)


def is_filler(word: str) -> bool:
    """Say whether a word tells nothing about a kind of abuse: a common one, or the name of whoever is addressed."""
    plain = (word if word.isascii() else undisguise(word)).lower()
    return plain in FILLER_WORDS or bool(_MENTION.match(plain))
