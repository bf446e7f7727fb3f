"""The keys that let a client in."""

import hashlib
import hmac
import os
from collections.abc import Mapping, Sequence

from conceptx_hub.errors import ConceptXError
from conceptx_hub.service.refusals import RefusalError

KEYS_VARIABLE = "CONCEPTX_SERVICE_KEYS"


def keys_in_environment() -> list[str]:
    keys = os.environ.get(KEYS_VARIABLE, "").replace(",", " ").split()
    if KEYS_VARIABLE in os.environ and not keys:
        raise ConceptXError(f"{KEYS_VARIABLE} is set, but empty. List keys in it, or unset it to let everyone in.")
    return keys


def offered_key(query: Mapping[str, str], headers: Mapping[str, str]) -> str | None:
    """Return a request's key, from wherever Google's or OpenAI's clients put it."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    bearer = token.strip() if scheme.lower() == "bearer" else None
    return query.get("key") or headers.get("x-goog-api-key") or bearer or None


def check_key(key: str | None, keys: Sequence[str]) -> None:
    """With no keys, everyone is let in. Digests are compared, so that timing does not even tell a key's length."""
    if not keys:
        return
    if key is None:
        raise RefusalError(401, "This service needs an API key, and the request has none.", "missing_api_key")
    offered, *known = (hashlib.sha256(one.encode(errors="surrogatepass")).digest() for one in (key, *keys))
    if not sum(hmac.compare_digest(offered, one) for one in known):  # `any` would stop at the match.
        raise RefusalError(401, "API key not valid. Please pass a valid API key.", "invalid_api_key")
