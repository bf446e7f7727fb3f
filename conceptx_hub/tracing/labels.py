"""The numbers and titles that people give their passages."""

import re

_NUMBERED = re.compile(
    r"[#*\s]*(?:\[(?:[a-z]+[ _]?)?(?P<n>\d{1,3})\]|\(?(?P<listed>\d{1,3})[.)]\s"
    r"|(?:passage|document|doc|source|excerpt|chunk|result|article|context) ?[#\[]?(?P<named>\d{1,3})\b"
    r"""|(?:<\w+>\s*)?<\w+ [^<>]*?\b(?:id|index)=["']?(?P<tagged>\d{1,3})\b)""",
    re.IGNORECASE,
)
_HEADING = re.compile(r"#+ +(.{1,60})$", re.MULTILINE)


def passage_labels(text: str, starts: list[int]) -> list[str | None]:
    """Return the label of the sentence at each start: the last one that opened a line, such as "passage 2"."""
    labels: list[str | None] = []
    label, listed = None, False
    for previous, start in zip([0, *starts], starts, strict=False):
        before = text[previous:start]
        space = before[len(before.rstrip()) :]
        if not labels or "\n" in space:
            numbered, heading = _NUMBERED.match(text, start), _HEADING.match(text, start)
            # A list inside a numbered passage does not begin another.
            if numbered and not (numbered["listed"] and is_numbered(label) and not listed):
                label, listed = f"passage {numbered[numbered.lastindex or 0]}", bool(numbered["listed"])
            elif heading:
                label = f'"{heading[1].strip()}"'
            elif is_numbered(label) and space.count("\n") > 1:
                label = None
        labels.append(label)
    return labels


def title_label(title: object) -> str | None:
    if not title:
        return None
    return str(title) if re.fullmatch(r"passage \d+", str(title)) else f'"{title}"'


def is_numbered(label: str | None) -> bool:
    return label is not None and label.startswith("passage ")


def without_number(sentence: str) -> str:
    """Return a sentence less the number that opens its passage, which is no fact."""
    numbered = _NUMBERED.match(sentence)
    return sentence[numbered.end() :].lstrip("]:.*\"'> \n") if numbered else sentence
