import os
import re
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.bulk.parts import claimed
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


def test_a_dataset_may_be_written_into_an_empty_folder_whose_parent_is_read_only():
    with tempfile.TemporaryDirectory() as name:
        (output := Path(name, "mounted")).mkdir()
        output.chmod(0o777)
        Path(name).chmod(0o555)
        with as_an_ordinary_user():
            with claimed(output):
                (output / "part").touch()
            with pytest.raises(ConceptXError, match="Cannot write in the folder"), claimed(Path(name, "new")):
                pass
        assert [path.name for path in output.iterdir()] == ["part"]
