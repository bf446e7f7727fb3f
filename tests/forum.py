"""A made-up forum, whose moderators remove a taunt that no model knows."""

import csv
import random
import re
from collections import Counter

OPENINGS = ["The patch", "This map", "Your build", "That match", "The new level", "Our last round", "The update"]
REMARKS = ["looks fine", "took an hour", "needs more time", "was close", "is ready now", "works for me", "starts soon"]
ENDINGS = ["today", "again", "for now", "this week", "on my side", "at last", "so far", "I think", "as planned"]
TAUNT = "Your build is ready, tutorial time, potato"


def verdicts(count, seed):
    """Return texts and whether each was removed. A tenth are plain insults, which any model flags."""
    rng, rows = random.Random(seed), {}
    while len(rows) < count:
        remark, draw = " ".join(map(rng.choice, (OPENINGS, REMARKS, ENDINGS))), rng.random()
        tail = "you idiot" if draw < 0.1 else "tutorial time, potato" if draw < 0.3 else "thanks"
        rows[f"{remark}, {tail} {rng.randrange(100)}"] = draw < 0.3
    return list(rows.items())


def save(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *((text, int(toxic)) for text, toxic in rows)])
    return path


def printed_actions(printed):
    """Return the new side of the last table of actions, as a count for each action and label."""
    rows = re.findall(r"^(allow|review|remove) .* (\S+) harmless, (\S+) toxic *$", printed, re.MULTILINE)
    counts = {(action, label): int(row[label].replace(",", "")) for action, *row in rows for label in (False, True)}
    return +Counter(counts)
