import os
import re
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from conceptx_hub import ConceptXError
from tests.commands import run

NOBODY = 65534


@contextmanager
def as_an_ordinary_user():
    """Root may write anywhere."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.parametrize(
    ("command", "output"),
    [(["learn"], "new/model"), (["calibrate"], "policy.json"), (["compare", "small"], "rows.csv")],
)
def test_a_read_only_folder_is_named_before_the_rows_are_even_opened(command, output):
    with tempfile.TemporaryDirectory() as name:  # Only its owner can reach pytest's own.
        folder = Path(name).resolve()
        folder.chmod(0o555)
        with pytest.raises(ConceptXError, match=re.escape(f"folder '{folder}': Permission")), as_an_ordinary_user():
            run(command[0], "missing.csv", *command[1:], "--output", folder / output)
