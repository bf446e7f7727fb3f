"""Why a request gets no scores. Each protocol words a refusal in its own form."""

from typing import Any


class RefusalError(Exception):
    """An HTTP status and a message, which never holds a comment's text or a key."""

    def __init__(self, status: int, message: str, code: str = "invalid_request", **details: Any) -> None:
        super().__init__(message)
        self.status, self.message, self.code, self.details = status, message, code, details
