"""Record what a first visit to the Prompts and Trace tabs shows, with the CPU's default LLM.

python -m scripts.record_examples
"""

import json
from collections.abc import Sequence

from conceptx_hub import ConceptX
from conceptx_hub.app.serving.checks import checked_plan
from conceptx_hub.app.tabs import prompts, trace
from conceptx_hub.app.tabs.recorded import Result, stored_fields, stored_path
from conceptx_hub.llm import LocalLLM
from conceptx_hub.llm.responses import CUT, ending_of


def record(llm: str, results: Sequence[Result]) -> None:
    kind = type(results[0])
    stored = [
        {name: adapter.dump_python(getattr(result, name), mode="json") for name, adapter in stored_fields(kind).items()}
        for result in results
    ]
    content = {"llm": llm, "cut": ending_of(results[0].response) == CUT, "results": stored}
    stored_path(kind).write_text(json.dumps(content, ensure_ascii=False) + "\n", "utf-8")


def main() -> None:
    conceptx = ConceptX(LocalLLM(device="cpu"))
    record(conceptx.llm.name, [conceptx.run(checked_plan(**prompts.FIRST))])
    record(conceptx.llm.name, conceptx.tracer.run(trace.read_request(trace.FIRST)[0]))


if __name__ == "__main__":
    main()
