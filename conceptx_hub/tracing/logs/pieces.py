"""What the adapters turn a message's content into: OpenAI's content parts, tool calls and tool results."""

from typing import Any, NamedTuple

from conceptx_hub.tracing.logs.values import Fields, as_text, items_of, type_of


class Call(NamedTuple):
    id: Any
    name: Any
    arguments: Any

    def to_dict(self) -> Fields:
        function = {"name": self.name, "arguments": as_text(self.arguments or {})}
        return {"id": self.id, "type": "function", "function": function}


class Result(NamedTuple):
    id: Any
    content: Any  # Text, or parts that have yet to be read.


Piece = Fields | Call | Result
_PART_TYPES = {"text", "image", "image_url", "file", "input_text", "input_image", "input_file"}


def text(words: Any) -> Fields:
    return {"type": "text", "text": as_text(words)}


def document(words: Any, title: Any = None) -> Fields:
    return text(words) | {"origin": "document"} | ({"title": str(title)} if title else {})


def unread(kind: str) -> Fields:
    """Stand for something that the model was given and the log does not hold as text."""
    return {"type": kind}


def result(call: Any, output: Any) -> Result:
    """Take a tool's output as parts if it plainly is a list of them, and otherwise as JSON."""
    in_parts = isinstance(output, list) and output and all(map(_is_part, output))
    return Result(call, output if in_parts else as_text("" if output is None else output))


def _is_part(value: Any) -> bool:
    return type_of(value) in _PART_TYPES and (not type_of(value).endswith("text") or "text" in value)


def parts_of(content: Any) -> list[Any]:
    return [text(part) if isinstance(part, str) else part for part in items_of(content) if part != ""]
