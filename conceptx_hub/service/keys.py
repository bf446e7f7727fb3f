"""The keys that let a client in."""

import hashlib
import hmac
import os
from collections.abc import Iterable, Mapping

from conceptx_hub.errors import ConceptXError
from conceptx_hub.service.refusals import RefusalError

KEYS_VARIABLE = "CONCEPTX_SERVICE_KEYS"


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()


def offered_key(query: Mapping[str, str], headers: Mapping[str, str]) -> str | None:
    """Return a request's key, from wherever Google's or OpenAI's clients put it."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    bearer = token.strip() if scheme.lower() == "bearer" else None
    return query.get("key") or headers.get("x-goog-api-key") or bearer or None


class Keys:
    """With no keys, everyone is let in. Digests are compared, so that timing does not even tell a key's length."""

    def __init__(self, keys: Iterable[str] = ()) -> None:
        self._digests = [_digest(key) for key in keys]

    @classmethod
    def from_environment(cls) -> "Keys":
        listed = os.environ.get(KEYS_VARIABLE)
        keys = cls((listed or "").replace(",", " ").split())
        if listed is not None and not keys:
            raise ConceptXError(f"{KEYS_VARIABLE} is set, but empty. List keys in it, or unset it to let everyone in.")
        return keys

    def __len__(self) -> int:
        return len(self._digests)

    def check(self, key: str | None) -> None:
        if not self._digests:
            return
        if key is None:
            raise RefusalError(401, "This service needs an API key, and the request has none.", "missing_api_key")
        digest = _digest(key)
        if not sum(hmac.compare_digest(digest, known) for known in self._digests):  # `any` would stop at the match.
            raise RefusalError(401, "API key not valid. Please pass a valid API key.", "invalid_api_key")
