"""Outputs that appear whole or not at all."""

import glob
import json
import shutil
import tempfile
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from conceptx_hub.errors import ConceptXError


def _sibling(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Add the path to a failure that has none, as when a write finds the disk full."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = str(path)
        raise


def remove_drafts(path: Path) -> None:
    """Delete the drafts of `path` that killed runs left. No other run may be writing it."""
    for draft in path.parent.glob(f".{'[0-9a-f]' * 8}.{glob.escape(path.name)}"):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)


@contextmanager
def atomic_file(path: str | Path) -> Iterator[Path]:
    """Yield a draft path that replaces `path` when the block ends without an error."""
    path = Path(path)
    if path.is_dir():
        raise ConceptXError(f"'{path}' is a folder; name a file.")
    draft = _sibling(path)
    try:
        with naming(path):
            yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def require_writable_folder(output: Path) -> None:
    """Try the folder that would hold `output`, since permissions alone do not show a read-only disk."""
    folder = next(folder for folder in output.absolute().parents if folder.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ConceptXError(
            f"Cannot write in the folder '{folder}': {error.strerror}. Name another --output."
        ) from None


def require_unused(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise ConceptXError(f"'{path}' already exists and is not an empty folder; name a new one.")


def require_new_folder(path: str | Path) -> None:
    """Refuse a path that holds something, or beside which no draft can be written, before any slow work is done."""
    require_unused(Path(path))
    require_writable_folder(Path(path).resolve())


@contextmanager
def atomic_folder(path: str | Path) -> Iterator[Path]:
    """Yield a draft folder that becomes the new folder `path` when the block ends without an error."""
    require_new_folder(path)
    path = Path(path).resolve()
    draft = _sibling(path)
    draft.mkdir()
    try:
        with naming(path):
            yield draft
        for file in draft.rglob("*.safetensors"):
            file.chmod(draft.stat().st_mode & 0o666)  # Their writer leaves them readable by the owner alone.
        if path.exists():
            path.rmdir()
        draft.rename(path)
        remove_drafts(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_json(path: str | Path, content: Any) -> None:
    """Write indented JSON atomically."""
    with atomic_file(path) as draft:
        draft.write_text(
            json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n", "utf-8", "backslashreplace"
        )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f'"{key}" is given twice. Join the two.')
    return content


class StoredFormat(NamedTuple):
    """A kind of JSON file that users keep, and the newest version of it."""

    name: str
    version: int

    @property
    def stamp(self) -> dict[str, Any]:
        return {"format": self.name, "format_version": self.version}

    def write(self, path: str | Path, content: Mapping[str, Any]) -> None:
        write_json(path, {**self.stamp, **content})

    @property
    def opening(self) -> bytes:
        """How a JSON line with this stamp starts, in any version."""
        return json.dumps({"format": self.name}).removesuffix("}").encode()

    def check_version(self, found: object, path: str | Path) -> None:
        if not isinstance(found, int) or found < 1:
            raise ConceptXError(
                f"'{path}' is not a {self.name} file, or it lacks the line {json.dumps(self.stamp)[1:-1]}."
            )
        if found > self.version:
            newer = f"has format version {found}, and this release reads up to {self.version}"
            raise ConceptXError(f"'{path}' {newer}. Upgrade conceptx-hub.")

    def read(self, path: str | Path, *, keep_stamp: bool = False) -> dict[str, Any]:
        """Return a file's content, refusing another kind of file or a newer version."""
        try:
            content = json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
        except UnicodeError as error:
            raise ConceptXError(f"Cannot read '{path}': its encoding is not UTF-8. Save it as UTF-8.") from error
        except (OSError, ValueError, RecursionError) as error:
            raise ConceptXError(f"Cannot read '{path}': {error}") from error
        if not isinstance(content, dict) or content.get("format", self.name) != self.name:
            raise ConceptXError(f"'{path}' is not a {self.name} file.")
        self.check_version(content.get("format_version") if "format" in content else None, path)
        return {key: value for key, value in content.items() if keep_stamp or key not in self.stamp}
