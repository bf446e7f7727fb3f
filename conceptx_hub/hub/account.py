"""Check, before any slow work, that the token may write to the namespace."""

from typing import Any

from huggingface_hub import HfApi, get_session, get_token

from conceptx_hub.errors import ConceptXError
from conceptx_hub.hub.failures import GET_A_TOKEN, calling_hub

_SILENT_SECONDS = 600


def _check_access(account: dict[str, Any], namespace: str) -> None:
    token = (account.get("auth") or {}).get("accessToken") or {}
    if token.get("role") == "read":
        raise ConceptXError(f"The token is read-only. {GET_A_TOKEN}")
    if scopes := token.get("fineGrained"):
        # Such a token may name single repos, so whether it reaches ours is left to the Hub.
        if not any("repo.write" in scope.get("permissions", ()) for scope in scopes.get("scoped", ())):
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
