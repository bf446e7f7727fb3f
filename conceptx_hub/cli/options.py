"""Options that several commands share. A dataclass of them is one argument of a command."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from conceptx_hub.data.writers import json_line
from conceptx_hub.errors import ConceptXError
from conceptx_hub.source import VARIABLE
from conceptx_hub.text_files import naming_encoding

Data = Annotated[
    str, typer.Argument(help="A labelled file, a folder of train, validation and test files, or a Hub dataset.")
]
Model = Annotated[
    str | None,
    typer.Option(
        "--model", help="multilingual (the default), small, starter, or the folder or Hub id of a pair or export."
    ),
]
AnyModel = Annotated[
    str | None,
    typer.Option("--model", help="A pair, or any transformers classifier: a folder or Hub id. Default: multilingual."),
]
ToxicLabel = Annotated[
    str | None, typer.Option("--toxic-label", help="The class to explain, for a plain transformers classifier.")
]
Threshold = Annotated[
    float | None, typer.Option("--threshold", help="Flag from this toxicity, 0 to 1, and not by the model's own rule.")
]
Column = Annotated[str | None, typer.Option("--column", help="The text column, if its name is unusual.")]
NoHeader = Annotated[bool, typer.Option("--no-header", help="The first row is a comment, and names no column.")]
Split = Annotated[str, typer.Option("--split", help="For a folder or Hub dataset: train, validation or test.")]
MaxNewTokens = Annotated[int, typer.Option("--max-new-tokens", help="The longest response, in tokens.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
Seed = Annotated[int, typer.Option("--seed", min=0, max=2**31)]
Cutoff = Annotated[
    float | None, typer.Option("--cutoff", help="For ratings, such as 1 to 5: the lowest one that counts, such as 4.")
]
Unrated = Annotated[
    list[str] | None,
    typer.Option(
        "--unrated",
        metavar="A,B",
        help="Labels whose rows are left out, such as pending,-1. With not-blank, an empty cell is a label too.",
    ),
]
SourceUrl = Annotated[
    str | None,
    typer.Option("--source-url", envvar=VARIABLE, help="The git repository from which visitors can install this."),
]
Hate = Annotated[
    str | None, typer.Option("--hate", help="Labelled hate speech for the behaviour suite, such as HateXplain's.")
]
Encoding = Annotated[
    str | None, typer.Option("--encoding", help="The encoding of files that are not in Unicode, such as cp1250.")
]
_READS_FILES = {"file", "column", "hate", "alpaca"}  # A command that has one of these gets --encoding.


@dataclass
class ModelOptions:
    model: Annotated[
        str | None,
        typer.Option(
            help="multilingual, small, starter, a folder or a Hub id. Default: the policy's, or multilingual."
        ),
    ] = None
    threshold: Threshold = None
    policy: Annotated[Path | None, typer.Option(help="Your own rules, as `conceptx calibrate` writes them.")] = None


@dataclass
class LabelOptions:
    column: Column = None
    label: Annotated[str | None, typer.Option(help="The toxicity label's column, if its name is unusual.")] = None
    toxic_values: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="The labels that mean toxic, such as remove,ban. The others mean harmless."),
    ] = None
    cutoff: Cutoff = None
    unrated: Unrated = None


def _codec(name: str) -> str:
    try:
        "".encode(name)  # Unlike `lookup`, this refuses codecs that are not for text, such as zip.
    except (LookupError, ValueError) as error:
        raise ConceptXError(f"Unknown encoding {name[:40]!r}. Name one such as cp1250, cp1254 or mac-roman.") from error
    return codecs.lookup(name).name


def with_groups_opened(command: Callable[..., None]) -> Callable[..., None]:
    """Return a command as Typer needs it, with the fields of each dataclass in place of that argument.

    One that reads files also gets `--encoding`, which holds for every file that it opens.
    """
    own = signature(command).parameters
    groups: dict[str, Any] = {name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)}
    opened = [
        one for name in own for one in (signature(groups[name]).parameters.values() if name in groups else [own[name]])
    ]
    if reads_files := any(one.name in _READS_FILES for one in opened):
        opened.append(Parameter("encoding", Parameter.KEYWORD_ONLY, default=None, annotation=Encoding))

    @wraps(command)
    def run(encoding: str | None = None, **given: Any) -> None:
        closed = {
            name: group(**{one.name: given.pop(one.name) for one in fields(group)}) for name, group in groups.items()
        }
        with naming_encoding(_codec(encoding) if encoding else "" if reads_files else None):
            command(**given, **closed)

    run.__signature__ = Signature([one.replace(kind=one.KEYWORD_ONLY) for one in opened])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in opened}
    return run


def print_json(content: dict[str, Any]) -> None:
    print(json_line(content, ensure_ascii=True), flush=True)
