"""Perspective's requests and replies, and the discovery document from which Google's clients build themselves."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal

import pyjson5
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from conceptx_hub.data.cells import valid_unicode
from conceptx_hub.toxicity.results import Action

VERSION = "v1alpha1"
_METHODS = {"analyze": "AnalyzeComment", "suggestscore": "SuggestCommentScore"}
_ALIASES = {"TOXICITY_FAST": "TOXICITY", "OBSCENE": "PROFANITY"}
_PARAMETERS = ("key", "alt", "quotaUser", "fields", "prettyPrint")  # A client refuses any that is not listed.


class Message(BaseModel):
    """As in Google's JSON, a name may be in snake case, and null means the default. Unused fields are ignored."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else given


ScoreType = Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"]
Text = Annotated[str, AfterValidator(valid_unicode)]  # Offsets in UTF-16 do not move.
Languages = Annotated[
    list[Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,4}$")]],
    Field(max_length=20),
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]


class TextEntry(Message):
    text: Text = ""
    type: Literal["PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED", "HTML"] = "PLAIN_TEXT"


class AttributeParameters(Message):
    score_type: ScoreType = "PROBABILITY"
    score_threshold: float = Field(0, allow_inf_nan=False)


class CommentRequest(Message):
    comment: TextEntry = TextEntry()
    languages: Languages = []
    client_token: Text = ""


class AnalyzeCommentRequest(CommentRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"comment": {"text": "You idiot."}, "requestedAttributes": {"TOXICITY": {}}}]}
    )

    requested_attributes: dict[str, AttributeParameters | None] = Field({}, max_length=50)
    span_annotations: bool = False
    drop_unsupported_attributes: bool = False


class SuggestCommentScoreRequest(CommentRequest):
    attribute_scores: dict[str, Any] = {}
    do_not_store: bool = False


class Score(Message):
    value: float = Field(ge=0, le=1)
    type: ScoreType = "PROBABILITY"


class SpanScore(Message):
    begin: int = Field(description="In UTF-16 units.")
    end: int
    score: Score


class Summary(Message):
    summary_score: Score | None = None


class AttributeScores(Summary):
    span_scores: list[SpanScore] = []


class AnalyzeCommentResponse(Message):
    attribute_scores: dict[str, AttributeScores] = {}
    languages: list[str]
    detected_languages: list[str]
    action: Action = Field(description="Our addition: what our own protocol says to do with the comment.")
    model: str = Field(description="Our addition: what decided, as NAME@FINGERPRINT.")
    policy: str = Field("", description="Our addition: the same for the policy, if there is one.")
    warnings: list[str] = Field([], description="Our addition: language, self_harm or skipped_abuse.")
    dropped_attributes: list[str] = Field([], description="Our addition: those that were asked for and not scored.")
    client_token: str = ""


class SuggestCommentScoreResponse(Message):
    detected_languages: list[str]
    requested_languages: list[str] = []
    warnings: list[str] = Field([], description="Our addition: not_stored, if feedback is kept and this was not.")
    client_token: str = ""


def standing_for(attribute: str) -> str:
    """Return the attribute that a client's name for it stands for."""
    name = attribute.partition("@")[0].removesuffix("_EXPERIMENTAL")
    return _ALIASES.get(name, name)


def loads(source: str) -> Any:
    """Google took unquoted keys, as JSON5 does. That parser refuses half an emoji, so plain JSON is tried first."""
    try:
        return json.loads(source)
    except json.JSONDecodeError:
        with suppress(pyjson5.Json5Exception):
            return pyjson5.decode(source)
        raise


def discovery_document(root_url: str) -> dict[str, Any]:
    """The clients pass bodies through unchecked, so the messages' fields are left to /openapi.json."""
    methods = {
        method: {
            "id": f"commentanalyzer.comments.{method}",
            "path": f"{VERSION}/comments:{method}",
            "httpMethod": "POST",
            "parameters": {},
            "parameterOrder": [],
            "request": {"$ref": f"{message}Request"},
            "response": {"$ref": f"{message}Response"},
        }
        for method, message in _METHODS.items()
    }
    messages = [message + side for message in _METHODS.values() for side in ("Request", "Response")]
    root_url = root_url.rstrip("/") + "/"
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": f"commentanalyzer:{VERSION}",
        "name": "commentanalyzer",
        "version": VERSION,
        "title": "ConceptX Hub, in the protocol that Perspective had",
        "protocol": "rest",
        "rootUrl": root_url,
        "baseUrl": root_url,
        "servicePath": "",
        "batchPath": "batch",
        "parameters": {name: {"type": "string", "location": "query"} for name in _PARAMETERS},
        "schemas": {name: {"id": name, "type": "object"} for name in messages},
        "resources": {"comments": {"methods": methods}},
    }
