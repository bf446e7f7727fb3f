import subprocess
import sys

PLANNING = """
import sys
import conceptx_hub.cli.llm_options, conceptx_hub.tracing.cost, conceptx_hub.tracing.plan
from conceptx_hub.llm import ChatAPI, LocalLLM, messages, protocol, responses
from conceptx_hub.llm.local import continues_text

assert continues_text(None) and not continues_text(sys.argv[1])
assert not {"torch", "transformers", "openai"} & set(sys.modules)
"""


def test_planning_a_trace_loads_no_model_library(tmp_path):
    (tmp_path / "config.json").write_text('{"is_encoder_decoder": true}')
    subprocess.run([sys.executable, "-c", PLANNING, tmp_path], check=True)
