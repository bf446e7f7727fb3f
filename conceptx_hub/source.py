"""Where visitors get the project's source, and the lines that install from there. Neither package is on PyPI."""

import os
import re
from dataclasses import dataclass

from conceptx_hub.errors import ConceptXError

VARIABLE = "CONCEPTX_SOURCE_URL"
# No character of it means anything to a shell or to Markdown, and it has no room for a password.
_ADDRESS = re.compile(r"https?://[A-Za-z0-9.-]+(:\d+)?(/[\w.~%+-]+)+/?", re.ASCII)


@dataclass(frozen=True)
class Source:
    """With no `url`, the reader is taken to have a clone."""

    url: str | None = None

    def __post_init__(self) -> None:
        if self.url is not None and not _ADDRESS.fullmatch(self.url):
            raise ConceptXError(
                f"--source-url ({VARIABLE}) takes the web address of a public git repository, in the form "
                "https://HOST/OWNER/NAME, with no password, query or fragment."
            )

    @classmethod
    def from_environment(cls) -> "Source":
        return cls(os.environ.get(VARIABLE) or None)

    def pip_install(self, *, slim: bool = False) -> str:
        if self.url is None:
            return f"pip install {'./slim' if slim else '.'}"
        return f'pip install "git+{self.url.rstrip("/")}{"#subdirectory=slim" * slim}"'
