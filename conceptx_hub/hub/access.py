"""Sign in to the Hub, and turn a failed call to it into one line that says what to do."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
from huggingface_hub import HfApi, get_session, get_token
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
from huggingface_hub.utils import parse_ratelimit_headers

from conceptx_hub.display import printable
from conceptx_hub.errors import ConceptXError, causes_of
from conceptx_hub.hub.repos import Repo

GET_A_TOKEN = "Make a write token at https://huggingface.co/settings/tokens, then run `hf auth login` or set HF_TOKEN."
_SPACE_TOKEN = "CONCEPTX_SPACE_TOKEN"
MAKE_A_SPACE_TOKEN = (
    'Make a read token at https://huggingface.co/settings/tokens ("Create new token", then "Read"), '
    f"and set {_SPACE_TOKEN} to it."
)
_RESUME = "run the same command again, and it carries on where it stopped."
_SPACE_PLAN = (
    "A Gradio Space needs a paid plan, except that a free account may have two on ZeroGPU. Delete a Space, "
    "change the plan or --hardware, or leave the Space out with --only."
)
_SILENT_SECONDS = 600


def _quote(message: object) -> str:
    return printable(" ".join(str(message).split()))[:300].rstrip(".")


def _wait(response: httpx2.Response) -> str:
    limit = parse_ratelimit_headers(response.headers)
    seconds = str(limit.reset_in_seconds) if limit else response.headers.get("Retry-After", "")
    return f"{seconds} seconds" if seconds.isdecimal() else "a few minutes"


def _refusal(error: HfHubHTTPError, repo: Repo | None) -> str:
    status = error.response.status_code
    answer = f"the Hub answered {status}" + (f" ({_quote(error.server_message)})" if error.server_message else "")
    if status == 429:
        return f"the Hub's rate limit was reached. Wait {_wait(error.response)}, then {_RESUME}"
    if status == 401:
        return f"the Hub does not accept the token. {GET_A_TOKEN} HF_TOKEN, if set, wins over a login."
    if status in (402, 403) and repo and repo.type == "space":
        return f"{answer}. {_SPACE_PLAN}" + (" Check also that the token may write here." if status == 403 else "")
    if status == 402:
        return f"{answer}. The account's plan does not cover this: free some storage, or change the plan."
    if status == 403:
        return f"{answer}. The token may not write here, or the account's storage is full. {GET_A_TOKEN}"
    if status == 412:
        return f"someone changed the repo during the upload. Look at that change, then {_RESUME}"
    return f"{answer}. Wait a little, then {_RESUME}" if status >= 500 else f"{answer}."


def _reason(error: Exception, repo: Repo | None) -> str:
    for cause in causes_of(error):
        if isinstance(cause, HfHubHTTPError):
            return _refusal(cause, repo)
        if isinstance(cause, OfflineModeIsEnabled):
            return "HF_HUB_OFFLINE is set. Unset it, or stage the files with --dry-run."
        if isinstance(cause, httpx2.TransportError | ConnectionError):
            return f"the connection to the Hub failed or was dropped. Check the network, then {_RESUME}"
    return f"{_quote(error)}. If the fault was the network's or the Hub's, {_RESUME}"


@contextmanager
def calling_hub(repo: Repo | None = None) -> Iterator[None]:
    """Word any failure of the calls in the block, which are about `repo` or else about the token."""
    try:
        yield
    except ConceptXError:
        raise
    # The client wraps a failed LFS upload in a RuntimeError, and Xet raises built-in types from native code.
    except (httpx2.HTTPError, OSError, RuntimeError, ValueError) as error:
        action = f"publish {repo.id}" if repo else "check the token"
        raise ConceptXError(f"Cannot {action}: {_reason(error, repo)}") from error


def _token_of(account: dict[str, Any]) -> dict[str, Any]:
    return (account.get("auth") or {}).get("accessToken") or {}


def _writes_repos(scopes: dict[str, Any]) -> bool:
    return any("repo.write" in scope.get("permissions", ()) for scope in scopes.get("scoped", ()))


def _check_access(account: dict[str, Any], namespace: str) -> None:
    token = _token_of(account)
    if token.get("role") == "read":
        raise ConceptXError(f"The token is read-only. {GET_A_TOKEN}")
    if scopes := token.get("fineGrained"):
        # Such a token may name single repos, so whether it reaches ours is left to the Hub.
        if not _writes_repos(scopes):
            raise ConceptXError(f"The fine-grained token has no permission to write to repos. {GET_A_TOKEN}")
        return
    names = [account["name"], *(org["name"] for org in account.get("orgs", ()) if org.get("roleInOrg") != "read")]
    if namespace.casefold() not in map(str.casefold, names):
        raise ConceptXError(f"This token cannot write to '{namespace}'. Set --namespace to one of: {', '.join(names)}.")


def sign_in(namespace: str) -> HfApi:
    """Return a client whose token can publish under `namespace`."""
    with calling_hub():
        if not (token := get_token()):
            raise ConceptXError(f"No Hugging Face token was found. {GET_A_TOKEN} --dry-run DIR needs none.")
        get_session().timeout = _SILENT_SECONDS  # By default the client waits for ever on a dead connection.
        api = HfApi(token=token)
        _check_access(api.whoami(), namespace)
    return api


def space_token() -> str | None:
    """Return the token that was set for the Space. Whoever can change a Space can read it, so it may not write."""
    if not (secret := os.environ.get(_SPACE_TOKEN, "").strip()):
        return None
    with calling_hub():
        try:
            token = _token_of(HfApi(token=secret).whoami())
        except HfHubHTTPError as error:
            if error.response.status_code != 401:
                raise
            raise ConceptXError(f"The Hub does not accept {_SPACE_TOKEN}. {MAKE_A_SPACE_TOKEN}") from error
    scopes = token.get("fineGrained")
    if _writes_repos(scopes) if scopes else token.get("role") != "read":
        raise ConceptXError(f"{_SPACE_TOKEN} may write to your repos, so no Space is given it. {MAKE_A_SPACE_TOKEN}")
    return secret
