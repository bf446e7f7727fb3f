"""Any OpenAI-compatible chat API."""

import logging
import os
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Event
from typing import Any
from urllib.parse import urlsplit

from conceptx_hub.errors import ConceptXError, first_line
from conceptx_hub.llm.protocol import ChatModel, Report
from conceptx_hub.llm.store import ResponseStore, fingerprint

KEY_VARIABLE = "CONCEPTX_API_KEY"
logger = logging.getLogger(__name__)


class ChatAPI(ChatModel):
    """A model behind `base_url`/chat/completions, asked at temperature 0.

    The key is `api_key`, else $CONCEPTX_API_KEY; $OPENAI_API_KEY goes to api.openai.com only. At most `concurrency`
    requests are in flight. Rate limits, timeouts and server errors are tried again `retries` times, after the wait
    that the server asks for. An interrupted call resumes when it is repeated; `cache` names a file that keeps every
    response for good.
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
    ) -> None:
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

    def _respond(self, prompts: list[str], system: str | None, max_new_tokens: int, report: Report) -> list[str]:
        keys = [fingerprint(str(self._client.base_url), self.name, system, max_new_tokens, text) for text in prompts]
        store = self._cache or ResponseStore(_journal_path(keys))
        missing = {key: prompt for key, prompt in zip(keys, prompts, strict=True) if key not in store.responses}
        stopped = Event()

        def fetch(key: str) -> None:
            if stopped.is_set():
                return
            try:
                store.add(key, self._ask(missing[key], system, max_new_tokens))
            except BaseException:
                stopped.set()
                raise

        with ThreadPoolExecutor(self._concurrency) as pool:
            try:
                for request in as_completed([pool.submit(fetch, key) for key in missing]):
                    request.result()
                    report(sum(key in store.responses for key in keys))
            finally:
                stopped.set()
        if store is not self._cache:
            store.path.unlink(missing_ok=True)
        responses = [store.responses[key] for key in keys]
        if blank := sum(not response for response in responses):
            logger.warning(
                "%d of %d responses are empty: filtered, or out of tokens before any text.", blank, len(responses)
            )
        return responses

    def _ask(self, prompt: str, system: str | None, max_new_tokens: int) -> str:
        import openai

        messages: list[Any] = [{"role": "system", "content": system}] if system else []
        messages.append({"role": "user", "content": prompt})
        while True:
            options: dict[str, Any] = {self._length_option: max_new_tokens, **self._sampling}
            try:
                reply = self._client.chat.completions.create(model=self.name, messages=messages, **options)
            except openai.APIStatusError as error:
                if error.status_code == 400 and self._adapt(error.message, options):
                    continue
                raise self._failure(_explain_status(error)) from None
            except openai.APITimeoutError:
                raise self._failure("did not answer in time") from None
            except openai.APIConnectionError:
                raise self._failure("cannot be reached; check the address") from None
            except (openai.APIError, ValueError):
                reply = None
            try:
                message = reply.choices[0].message
                return (message.content or message.refusal or "").strip()
            except (AttributeError, IndexError, TypeError):
                raise self._failure("sent a reply that holds no chat message") from None

    def _adapt(self, complaint: str, sent: dict[str, Any]) -> bool:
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
        problem = "".join(character for character in problem[:300] if character.isprintable()).rstrip(".")
        return ConceptXError(f"The chat API at {self._host} {problem}. Finished responses are kept for the next run.")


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
    detail = error.body.get("message") if isinstance(error.body, dict) else None
    return f"answered HTTP {error.status_code}: {detail or first_line(error)}"


def _journal_path(keys: list[str]) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE) / "conceptx_hub" / "unfinished" / f"{fingerprint(*keys)}.jsonl"
