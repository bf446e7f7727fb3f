"""The discovery document, from which Google's clients build themselves."""

from typing import Any

VERSION = "v1alpha1"
_METHODS = {"analyze": "AnalyzeComment", "suggestscore": "SuggestCommentScore"}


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
        "title": "ConceptX Hub, in Perspective's protocol",
        "protocol": "rest",
        "rootUrl": root_url,
        "baseUrl": root_url,
        "servicePath": "",
        "batchPath": "batch",
        "parameters": {name: {"type": "string", "location": "query"} for name in ("key", "alt", "quotaUser")},
        "schemas": {name: {"id": name, "type": "object"} for name in messages},
        "resources": {"comments": {"methods": methods}},
    }
