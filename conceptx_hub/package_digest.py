"""What tells one release from another, even under the same version."""

import hashlib
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent
# Caches; weights, which a run checks by themselves; and what only the full package has.
_LEFT_OUT = (".*", "__pycache__", "*.onnx", "starter", "*_pair", "space_files")


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if not any(fnmatch(path.name, pattern) for pattern in _LEFT_OUT):
            yield from _files(path) if path.is_dir() else [path]


@cache
def package_digest() -> str:
    """Return a hash of the package's code and data files. The slim package has the same one as the full."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(_PACKAGE).as_posix() for path in _files(_PACKAGE)):
        digest.update(ascii(name).encode() + hashlib.sha256((_PACKAGE / name).read_bytes()).digest())
    return digest.hexdigest()[:16]
