import pytest

from conceptx_hub.llm.responses import OnlyReasoningError, read_reply, without_thinking
from tests.llm.stub_api import chat_reply

ANALYSIS = "<|channel|>analysis<|message|>They want the final word. Lyon?"
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>In Paris."


@pytest.mark.parametrize(
    "written",
    [
        "Lyon? No.\n</think>\n\nIn Paris.",
        ANALYSIS + FINAL,
        f"<|start|>assistant{ANALYSIS}{FINAL}<|return|>",
        f"{ANALYSIS}<|end|><|start|>assistant<|channel|>commentary to=functions.map<|message|>{{}}{FINAL}",
        f"Lyon?{FINAL}",
        "<|channel|>final <|constrain|>text<|message|>In Paris.",
        "analysisThey want the final word. Lyon?assistantfinalIn Paris.",
        "assistantfinalIn Paris.",
    ],
)
def test_the_answer_alone_is_read(written):
    assert without_thinking(written) == read_reply(chat_reply(written, "length")) == "In Paris."


@pytest.mark.parametrize("written", [ANALYSIS, "analysisThey want"])
def test_a_reply_cut_in_its_analysis_has_no_answer(written):
    with pytest.raises(OnlyReasoningError):
        read_reply(chat_reply(written, "length"))


@pytest.mark.parametrize(
    "written",
    ["analysis of the final round", "finally!", "analysisResult is unset.", "Use <|channel|>final<|message|> here."],
)
def test_text_that_only_resembles_channels_is_kept(written):
    assert read_reply(chat_reply(written)) == written
