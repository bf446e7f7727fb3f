import errno

import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.files import StoredFormat, atomic_file, atomic_folder


def test_a_finished_folder_clears_the_drafts_of_killed_runs(tmp_path):
    for name in (".0123abcd.out[1]", ".0123abcd.other", ".my-notes.out[1]"):
        (tmp_path / name).mkdir()
    with atomic_folder(tmp_path / "out[1]"):
        pass
    assert sorted(path.name for path in tmp_path.iterdir()) == [".0123abcd.other", ".my-notes.out[1]", "out[1]"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"format": "mine", "format_version": 1, "a": 1, "a": 2}', '"a" is given twice'),
        ('{"a": 1}', 'lacks the line "format": "mine", "format_version": 1'),
        ('{"format": "other", "format_version": 1}', "is not a mine file"),
        ('{"format": "mine", "format_version": 2}', "Upgrade"),
    ],
)
def test_a_stored_file_that_was_edited_names_its_fault(tmp_path, content, cause):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(ConceptXError, match=cause):
        StoredFormat("mine", 1).read(tmp_path / "a.json")


@pytest.mark.parametrize("atomic", [atomic_file, atomic_folder])
def test_a_full_disk_is_reported_with_the_path(tmp_path, atomic):
    with pytest.raises(OSError, match=r"No space left on device: '.*/out'"), atomic(tmp_path / "out"):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(tmp_path.iterdir()) == []


def test_a_stored_file_in_a_code_page_is_refused(tmp_path):
    (tmp_path / "a.json").write_text('{"format": "mine", "format_version": 1, "block": ["głupi"]}', "cp1250")
    with pytest.raises(ConceptXError, match="Save it as UTF-8"):
        StoredFormat("mine", 1).read(tmp_path / "a.json")
