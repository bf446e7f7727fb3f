"""Records in a message, as JSON or as Python prints them: where they are, and their fields in words."""

import re
from collections.abc import Iterator

STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_OPENING = re.compile(r"""(?:\[\s*)?\{\s*(["'])[^"'\n]{1,80}\1\s*:|\A\s*\[\s*["'\[{]""")
_TOKEN = re.compile(rf"(?P<key>{STRING})\s*:|(?P<string>{STRING})|(?P<bracket>[\[\]{{}}])|[^\s\[\]{{}},]+", re.DOTALL)
_PROSE = re.compile(r"[A-Za-z]+ [A-Za-z]")
_TIMED = re.compile(r"hour|time|open|clos|start|end|date|day|check|arriv|depart|\bat\b")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\(.)")
_LONGEST_NAME = 40
_WORDS = {"true": "yes", "false": "no", "null": "unknown", "none": "unknown"}
_CLOCK = re.compile(r"(?<![\d:])([01]?\d|2[0-3]):([0-5]?\d)(?![\d:]|\s?[aApP]\.?[mM])")


def find_records(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each outermost record, or list of them. One that is cut short runs up to any prose."""
    end = 0
    while opening := _OPENING.search(text, end):
        depth, end = 0, len(text)
        for token in _TOKEN.finditer(text, opening.start()):
            depth += {"[": 1, "{": 1, "]": -1, "}": -1}.get(token[0], 0)
            if _PROSE.match(text, token.start()):
                end = token.start()
                break
            if depth == 0:
                end = token.end()
                break
        yield opening.start(), end


def unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        if match[1]:
            return " " if 0xD800 <= int(match[1], 16) <= 0xDFFF else chr(int(match[1], 16))
        return " " if match[2] in "nrt" else match[2]

    return _ESCAPE.sub(character, text)


def field_values(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield where each plain value of the text's records stands, and its name, such as "parking street".

    A record in a list goes by its first value, if that is a short text: "Pro price".
    """
    for start, end in find_records(text):
        outer: list[tuple[str, str]] = []  # Each open bracket, and its name.
        key, is_first = "", False
        for token in _TOKEN.finditer(text, start, end):
            if token["key"]:
                key = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]{2})|_", " ", token["key"][1:-1]).lower()
            elif token[0] in ("[", "{"):
                is_first = token[0] == "{" and bool(outer) and outer[-1][0] == "["
                outer, key = [*outer[-20:], (token[0], key)], ""
            elif token["bracket"]:
                outer, key, is_first = outer[:-1], "", False
            else:
                names = [name for name in (*(name for _, name in outer), key) if name][-2:]
                yield *token.span(), " ".join(dict.fromkeys(" ".join(names).split()))
                if is_first and token["string"] and len(token[0]) <= _LONGEST_NAME:
                    outer[-1] = ("{", unescaped(token[0][1:-1]))
                is_first = False


def value_in_words(name: str, value: str) -> str:
    """Write a value as a reply would: `false` is "no", and "17:0" is "5:00 PM"."""

    def clock(match: re.Match[str]) -> str:
        hour = int(match[1])
        return f"{hour % 12 or 12}:{int(match[2]):02} {'PM' if hour >= 12 else 'AM'}"

    if value.lower() in _WORDS:
        return _WORDS[value.lower()]
    value = unescaped(value.strip("\"' "))
    return _CLOCK.sub(clock, value) if len(value) < 30 and _TIMED.search(name) else value
