"""Are plain contradictions caught? Check sentences of RAGTruth's articles as they are, and with one word changed.

python -m benchmarks.support.flips test.parquet
"""

import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.support.ragtruth import read_replies
from conceptx_hub.tracing.checking.checker import check_claims
from conceptx_hub.tracing.plan import plan_trace
from conceptx_hub.tracing.support import finding_of

CHANGES = {
    "Unchanged": (r"^(?=\w)", ""),
    "Another number": (r"(?<= )\d{1,4}(?= )", lambda number: str(int(number[0]) + 7)),
    "A negation added": (r"\b(is|are|was|were|will|can) (?!not)", r"\1 not "),
    "A negation removed": (r"(?<=\w) not\b(?! only)", ""),
}

if __name__ == "__main__":
    rng, findings = random.Random(0), defaultdict(Counter)
    for reply in {one.source: one for one in read_replies(Path(sys.argv[1])) if one.task == "summary"}.values():
        plan = plan_trace(reply.messages)
        plain = [one.text for one in plan.sentences if re.fullmatch(r"[A-Z][^\"?]{40,200}\.", one.text)]
        for name, (pattern, replacement) in CHANGES.items():
            if fitting := [text for text in plain if re.search(pattern, text)]:
                claim = re.sub(pattern, replacement, rng.choice(fitting), count=1)
                findings[name][finding_of(check_claims(plan, claim)[0])] += 1
    for name, counts in findings.items():
        print(f"{name}: {dict(counts.most_common())} of {counts.total()}")
