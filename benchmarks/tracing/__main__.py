"""Measure tracing beside ContextCite's method, embedding similarity and chance.

    python -m benchmarks.tracing --xquad FILE --hotpotqa FILE --output FOLDER [--llm MODEL] SET=ROWS ...

The files are Parquet: XQuAD with `context`, `question`, `answer` and `answer_start`, and HotpotQA with `question`,
`answer`, and JSON `context` and `supporting_facts`. Each row is saved when it is done, so a later run with more ROWS
adds only those. Prints Markdown tables of all that the folder holds. `hotpotqa-short=1` takes under a minute.
"""

import argparse
import json
from itertools import islice
from pathlib import Path

from benchmarks.tracing.cases import DEVELOPMENT_ROWS, hotpotqa, xquad
from benchmarks.tracing.rows import measure_case
from conceptx_hub.files import write_json
from conceptx_hub.llm import LocalLLM
from conceptx_hub.llm.embeddings import Embedder
from conceptx_hub.tracing.plan import plan_trace
from conceptx_hub.tracing.tracer import Tracer

# For each set: its cases, and whether ContextCite's method runs too.
SETS = {
    "xquad": (lambda paths: xquad(paths.xquad), False),
    "xquad-unanswerable": (lambda paths: xquad(paths.xquad, answerable=False), False),
    "hotpotqa-short": (lambda paths: hotpotqa(paths.hotpotqa, passages=4), True),
    "hotpotqa": (lambda paths: hotpotqa(paths.hotpotqa), True),
}


def measure_sets(arguments: argparse.Namespace) -> None:
    llm, embedder = LocalLLM(arguments.llm), Embedder()
    Tracer(llm).run(plan_trace([{"role": "system", "content": "It is warm. Is it?"}], response="It is Tuesday."))
    for wanted in arguments.sets:
        name, _, rows = wanted.partition("=")
        cases, baseline = SETS[name]
        for case in islice(cases(arguments), DEVELOPMENT_ROWS, DEVELOPMENT_ROWS + int(rows)):
            path = arguments.output / Path(llm.name).name / name / f"{case.row}.json"
            if not path.exists():
                write_json(path, measure_case(case, llm, embedder, baseline=baseline))


if __name__ == "__main__":
    from benchmarks.tracing.tables import print_tables

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET=ROWS", help=f"the sets are {', '.join(SETS)}")
    parser.add_argument("--xquad", type=Path)
    parser.add_argument("--hotpotqa", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--llm")
    arguments = parser.parse_args()
    if arguments.sets:
        measure_sets(arguments)
    for folder in sorted(arguments.output.glob("*/*")):
        rows = [json.loads(path.read_text()) for path in sorted(folder.glob("[0-9]*.json"))]
        print_tables(f"{folder.parent.name}, {folder.name}", rows)
