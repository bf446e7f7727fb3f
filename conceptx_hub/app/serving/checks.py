"""Hold a visitor's arguments, which may be any JSON, to the types and limits."""

from threading import Lock
from typing import Any

from conceptx_hub.app.serving import limits
from conceptx_hub.checks import check_range, check_text, check_texts
from conceptx_hub.errors import ConceptXError
from conceptx_hub.llm.messages import as_turn, checked_chat
from conceptx_hub.prompts.explainer import check_edit
from conceptx_hub.prompts.plan import Plan, plan_explanation
from conceptx_hub.tracing.cost import trace_cost
from conceptx_hub.tracing.logs import read_messages
from conceptx_hub.tracing.plan import LIKELIHOOD, TracePlan, plan_trace

_ONE_TAGGER = Lock()


def checked_texts(texts: Any) -> list[str]:
    """Return comments that can be scored in one call."""
    if not isinstance(texts, list):
        raise ConceptXError(f"texts must be a list of strings, not {type(texts).__name__}.")
    if len(texts) > limits.MAX_TEXTS:
        raise ConceptXError(f"The call has {len(texts):,} texts, over the limit of {limits.MAX_TEXTS}.")
    check_texts(texts, limits.MAX_TEXT_CHARACTERS)
    if (size := sum(map(len, texts))) > limits.MAX_CALL_CHARACTERS:
        raise ConceptXError(
            f"The texts have {size:,} characters in all, over the limit of {limits.MAX_CALL_CHARACTERS:,} a call."
        )
    return texts


def optional_text(name: str, text: Any, limit: int = limits.MAX_PROMPT_CHARACTERS) -> str | None:
    """Return a text, or None for a field that was left empty."""
    if text is None or (isinstance(text, str) and not text.strip()):
        return None
    return check_text(name, text, limit)


def checked_plan(
    prompt: Any,
    aspect: Any,
    reference: Any,
    replace: Any,
    budget: Any,
    max_new_tokens: Any,
    seed: Any = 0,
    unit: Any = "concept",
    question: Any = None,
    concepts: list[str] | None = None,
) -> Plan:
    """Return the plan of an explanation that is within the limits."""
    prompt = check_text("prompt", prompt, limits.MAX_PROMPT_CHARACTERS)
    options: dict[str, Any] = {
        "aspect": optional_text("aspect", aspect),
        "reference": optional_text("reference", reference),
        "replace": replace,
        "budget": _whole("budget", budget, 2, limits.MAX_BUDGET),
        "max_new_tokens": _whole("max_new_tokens", max_new_tokens, 1, limits.MAX_NEW_TOKENS),
        "seed": _whole("seed", seed, 0, 2**32),
        "unit": unit,
        "question": optional_text("question", question),
    }
    with _ONE_TAGGER:
        return plan_explanation(prompt, concepts=concepts, **options)


def checked_edit(edit: Any, to: Any, unit: Any = "concept") -> tuple[str | None, str | None]:
    """Return a steering edit: a kind, or the text to put in, or neither."""
    edit = None if edit == "" else edit
    to = optional_text("replacement", to)
    check_edit(edit, to, unit)
    return edit, to


def checked_trace(
    messages: Any,
    response: Any,
    statement: Any = None,
    max_new_tokens: Any = limits.MAX_NEW_TOKENS,
    *,
    evidence: Any = None,
    question: str | None = None,
    each_sentence: bool = False,
) -> TracePlan:
    """Return the plan of a trace that is within the limits."""
    if isinstance(messages, list) and len(messages) > limits.MAX_MESSAGES:
        raise ConceptXError(f"The chat has {len(messages):,} messages, over the limit of {limits.MAX_MESSAGES}.")
    chat = checked_chat(read_messages(messages))
    check_text("chat", "".join(as_turn(message).text for message in chat), limits.MAX_CHAT_CHARACTERS)
    plan = plan_trace(
        chat,
        response=optional_text("reply", response),
        statement=optional_text("statement", statement),
        max_new_tokens=_whole("max_new_tokens", max_new_tokens, 1, limits.MAX_NEW_TOKENS),
        evidence=evidence,
        question=question,
        each_sentence=each_sentence,
    )
    optional_text("reply", plan.response)  # It may have come as the chat's last message.
    if (tokens := trace_cost(plan, LIKELIHOOD).local_tokens) > limits.MAX_TRACED_TOKENS:
        raise ConceptXError(
            f"This trace would read about {tokens:,} tokens, over the limit of {limits.MAX_TRACED_TOKENS:,}. "
            "Shorten the reply or the chat."
        )
    return plan


def _whole(name: str, number: Any, lowest: int, highest: int) -> int:
    """JSON has one type of number, so 64.0 is whole."""
    return check_range(
        name, int(number) if isinstance(number, float) and number.is_integer() else number, lowest, highest
    )
