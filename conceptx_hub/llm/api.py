"""Any OpenAI-compatible chat API."""

import json
import logging
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event
from typing import Any
from urllib.parse import urlsplit

from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.installation import require
from conceptx_hub.llm.messages import Chat
from conceptx_hub.llm.protocol import ChatModel, Report, RequestError
from conceptx_hub.llm.responses import (
    FILTERED,
    NoMessageError,
    OnlyReasoningError,
    Response,
    ending_of,
    error_message,
    is_filtered,
    is_temporary,
    no_answer,
    read_reply,
    without_thinking,
)
from conceptx_hub.llm.store import ResponseStore, fingerprint
from conceptx_hub.llm.truncation import TruncationCheck, tokens_read

KEY_VARIABLE = "CONCEPTX_API_KEY"
OWN_FIELDS = ("model", "messages", "stream", "max_tokens", "max_completion_tokens")
FIRST_WAIT, LONGEST_WAIT = 0.5, 8.0  # Seconds, as the openai client waits.
_PROBE_TOKENS = 16  # Some servers refuse a lower limit.
logger = logging.getLogger(__name__)


class ChatAPI(ChatModel):
    """A model behind `base_url`/chat/completions, asked at temperature 0.

    The key is `api_key`, else $CONCEPTX_API_KEY; $OPENAI_API_KEY goes to api.openai.com only. At most `concurrency`
    requests are in flight. Rate limits, timeouts and server errors are tried again `retries` times, after the wait
    that the server asks for. An interrupted call resumes when it is repeated; `cache` names a file that keeps every
    response for good. `reasoning_effort`, such as "low", is passed on to a reasoning model. `extra_body` holds more
    fields for every request, such as {"chat_template_kwargs": {"enable_thinking": False}}.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str,
        api_key: str | None = None,
        concurrency: int = 4,
        retries: int = 6,
        timeout: float = 120.0,
        cache: str | Path | None = None,
        reasoning_effort: str | None = None,
        extra_body: Mapping[str, Any] | None = None,
    ) -> None:
        require("openai")
        import openai

        self._host = _host_of(base_url)
        if concurrency < 1 or retries < 0:
            raise ConceptXError("concurrency must be at least 1, and retries at least 0.")
        key = api_key or os.environ.get(KEY_VARIABLE)
        if not key and self._host == "api.openai.com":
            key = os.environ.get("OPENAI_API_KEY")
        self._key = (key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ConceptXError("The API key holds characters that cannot be sent; copy it again.")
        self.name = model
        self._concurrency = concurrency
        self._cache = ResponseStore(cache) if cache else None
        # The client insists on a key, and would otherwise send OpenAI's to any server.
        self._client = openai.OpenAI(
            base_url=base_url, api_key=self._key or "none", max_retries=retries, timeout=timeout
        )
        if self._host != "api.openai.com":
            self._client.organization = self._client.project = None
        self._length_option = "max_tokens"
        self._sampling: dict[str, Any] = {"temperature": 0}
        self._reasoning = {"reasoning_effort": reasoning_effort} if reasoning_effort else {}
        self._extra = _checked_fields({} if extra_body is None else extra_body)
        self._truncation = TruncationCheck(self._count_tokens)

    def _respond(self, prompts: list[str], system: str | None, max_new_tokens: int, report: Report) -> list[str]:
        opening = [{"role": "system", "content": system}] if system else []
        chats = {
            self._key_of(system, max_new_tokens, text): [*opening, {"role": "user", "content": text}]
            for text in prompts
        }
        return self._fetch(chats, max_new_tokens, report)

    def _reply(self, chats: list[Chat], max_new_tokens: int, report: Report) -> list[str]:
        return self._fetch({self._key_of(max_new_tokens, repr(chat)): chat for chat in chats}, max_new_tokens, report)

    def _key_of(self, *request: object) -> str:
        # What is not set stays out of the key, so that earlier releases' caches still match.
        extra = [self._extra] if self._extra else []
        return fingerprint(str(self._client.base_url), self.name, *request, *self._reasoning.values(), *extra)

    def _fetch(self, chats: Mapping[str, Chat], max_new_tokens: int, report: Report) -> list[str]:
        store = self._cache or ResponseStore(_journal_path(list(chats)))
        missing = [key for key in chats if not _is_answer(store.responses.get(key))]
        stopped = Event()

        def fetch(key: str) -> None:
            if stopped.is_set():
                return
            try:
                store.add(key, self._ask(chats[key], max_new_tokens, stopped))
            except BaseException:
                stopped.set()
                raise

        with ThreadPoolExecutor(self._concurrency) as pool:
            try:
                for done, request in enumerate(as_completed([pool.submit(fetch, key) for key in missing]), 1):
                    request.result()
                    report(len(chats) - len(missing) + done)
            finally:
                stopped.set()
        if store is not self._cache:
            store.path.unlink(missing_ok=True)
        responses = [without_thinking(store.responses[key]) for key in chats]
        if blank := sum(not response for response in responses):
            filtered = sum(not response and ending_of(response) == FILTERED for response in responses)
            logger.warning("%d of %d responses are empty; the API filtered %d.", blank, len(responses), filtered)
        return responses

    def _ask(self, chat: Chat, max_new_tokens: int, stopped: Event) -> Response:
        body = self._post(chat, max_new_tokens)
        # The client tries again by the status alone, and so misses an error inside a 200.
        for attempt in range(self._client.max_retries):
            if not is_temporary(body) or stopped.wait(min(FIRST_WAIT * 2**attempt, LONGEST_WAIT)):
                break
            body = self._post(chat, max_new_tokens)
        if self._truncation.was_cut(chat, read := tokens_read(body)):
            raise RequestError(
                f"The chat API at {self._host} read only {read:,} tokens of a longer prompt. Shorten the prompt, or "
                "raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH)."
            )
        return self._read(body, max_new_tokens)

    def _count_tokens(self, chat: Chat) -> int:
        try:
            return tokens_read(self._post(chat, _PROBE_TOKENS))
        except ConceptXError:
            return 0  # A server that refuses a long prompt does not cut it.

    def _post(self, chat: Any, max_new_tokens: int) -> Any:
        """Return the body of a completion or of a filter's refusal, or None if it is not JSON."""
        import openai

        create = self._client.chat.completions.with_raw_response.create
        while True:
            options: dict[str, Any] = {self._length_option: max_new_tokens, **self._sampling, **self._reasoning}
            try:
                content = create(model=self.name, messages=chat, extra_body=self._extra, **options).content
                break
            except openai.APIStatusError as error:
                if error.status_code in (400, 403) and is_filtered(error.body):
                    return error.body
                if error.status_code == 400 and self._adapt(error.message, options.keys() - self._extra.keys()):
                    continue
                raise self._failure(_explain_status(error)) from None
            except openai.APITimeoutError:
                raise self._failure("did not answer in time") from None
            except openai.APIConnectionError:
                raise self._failure("cannot be reached; check the address") from None
        try:
            return json.loads(content)
        except ValueError:
            return None

    def _read(self, body: Any, max_new_tokens: int) -> Response:
        try:
            return read_reply(body)
        except OnlyReasoningError:
            remedy = (
                ", or lower reasoning_effort (--reasoning-effort), or turn thinking off with extra_body (--extra-body)"
            )
            raise self._failure(no_answer(max_new_tokens, remedy)) from None
        except NoMessageError:
            detail = error_message(body)
            raise self._failure("sent a reply that holds no chat message" + (f": {detail}" if detail else "")) from None

    def _adapt(self, complaint: str, sent: set[str]) -> bool:
        """Give up an option that this model refuses, and say whether asking again can help."""
        if "max_tokens" in sent and "max_completion_tokens" in complaint:
            self._length_option = "max_completion_tokens"
            return True
        if "temperature" in sent and "temperature" in complaint:
            if self._sampling:
                logger.warning("'%s' refuses temperature 0, so its responses will vary from run to run.", self.name)
            self._sampling = {}
            return True
        return False

    def _failure(self, problem: str) -> ConceptXError:
        if self._key:
            problem = problem.replace(self._key, "[key]")
        problem = "".join(character for character in problem[:400] if character.isprintable()).rstrip(".")
        return ConceptXError(f"The chat API at {self._host} {problem}. Finished responses are kept for the next run.")


def _is_answer(kept: str | None) -> bool:
    """Say whether a stored response can be used. Earlier releases also stored replies that were all reasoning."""
    return bool(without_thinking(kept)) if kept else kept is not None and ending_of(kept) is not None


def _checked_fields(fields: Any) -> dict[str, Any]:
    """Return a copy with sorted keys, so that their order does not change the cache's key."""
    try:
        copy = json.loads(json.dumps(dict(fields.items()), sort_keys=True, allow_nan=False))
    except (AttributeError, TypeError, ValueError):
        raise ConceptXError('extra_body (--extra-body) must be a JSON object, such as {"seed": 1}.') from None
    for name in filter(copy.__contains__, OWN_FIELDS):
        raise ConceptXError(f"extra_body (--extra-body) cannot hold '{name}', which ConceptX decides for each request.")
    return copy


def _host_of(base_url: str) -> str:
    try:
        address = urlsplit(base_url)
        if address.scheme in ("http", "https") and address.hostname:
            return f"{address.hostname}:{address.port}" if address.port else address.hostname
    except ValueError:
        pass
    raise ConceptXError("The chat API's address must look like https://host/v1 or http://localhost:8000/v1.")


def _explain_status(error: Any) -> str:
    if error.status_code in (401, 403):
        return f"refused the key (HTTP {error.status_code}); set {KEY_VARIABLE}"
    return f"answered HTTP {error.status_code}: {error_message(error.body) or first_line(error)}"


def _journal_path(keys: list[str]) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE) / "conceptx_hub" / "unfinished" / f"{fingerprint(*keys)}.jsonl"
