"""Record what a first visit to the Prompts and Trace tabs shows, with the CPU's default LLM.

python -m scripts.record_examples
"""

from conceptx_hub import ConceptX
from conceptx_hub.app.serving.checks import checked_plan
from conceptx_hub.app.tabs import prompts, trace
from conceptx_hub.app.tabs.recorded import record
from conceptx_hub.llm import LocalLLM


def main() -> None:
    conceptx = ConceptX(LocalLLM(device="cpu"))
    record(conceptx.llm.name, [conceptx.run(checked_plan(**prompts.FIRST))])
    record(conceptx.llm.name, conceptx.tracer.run(trace.read_request(trace.FIRST)[0]))


if __name__ == "__main__":
    main()
