"""A trace's finding and its caveats, in sentences."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from conceptx_hub.llm.responses import CUT, ending_of
from conceptx_hub.prompts.tracing.plan import GENERATED, STAND_IN

if TYPE_CHECKING:
    from conceptx_hub.prompts.tracing.results import Source, Trace

_MESSAGES = {
    "system": "the system prompt",
    "developer": "the system prompt",
    "user": "the user's turn",
    "assistant": "the assistant's earlier turn",
    "tool": "a tool's result",
    "function": "a tool's result",
}


def _listed(items: Sequence[str], last: str = "and") -> str:
    *most, final = dict.fromkeys(items)
    return f"{', '.join(most)} {last} {final}" if most else final


def _places(sources: Sequence["Source"]) -> str:
    return _listed(
        [f'"{one.name}"' if one.name else f"{_MESSAGES[one.role]} (message {one.message})" for one in sources]
    )


def summary(trace: "Trace") -> str:
    missing = trace.unsupported_words and _listed([f'"{word}"' for word in trace.unsupported_words], "or")
    if not trace.top:
        found = "No source supports this. It may follow from the question or the model's own knowledge, or be made up."
        return f"{found} The chat never mentions {missing}." if missing else found
    found = f"It draws on {_places(trace.top)}."
    if twice := [source for source in trace.top if source.repeated]:
        times = "twice" if len(twice) == 2 else f"{len(twice)} times"
        found += f" It is stated {times}, so taking out one source alone changes little."
    return f"No source supports {missing}, which may be made up. The rest{found[2:]}" if missing else found


def notes(trace: "Trace") -> list[str]:
    if trace.method == GENERATED:
        found = [f"Values are gains in the similarity of new replies by {trace.model} to the statement."]
    else:
        found = [f"Values are gains in the statement's log-probability under {trace.model}, in nats."]
        if trace.method == STAND_IN:
            found.append("That is a stand-in: it shows what supports the reply, not what the other model used.")
        elif trace.plan.response is not None:
            found.append("If another model wrote the reply, this shows what supports it, not what that model used.")
    if screened := sum(source.alone is None and not source.held for source in trace.sources):
        found.append(f"The likeliest {len(trace.ranked)} sources were measured; the other {screened:,} count as 0.")
    if any(source.held for source in trace.sources):
        found.append("The question stayed in the chat throughout, and is not scored.")
    if count := trace.plan.unread_parts:
        found.append(f"Parts that are not text, such as images, are not traced; this chat has {count:,}.")
    if trace.proof and trace.plan.response is not None:
        found.append("The proof holds only if the new reply to the whole chat makes the statement too.")
    if trace.plan.response is None:
        found.append("The chat had no logged reply, so the LLM wrote this one.")
    if ending_of(trace.response) == CUT:
        found.append(f"The reply was cut at the limit of {trace.plan.max_new_tokens:,} tokens.")
    return found
