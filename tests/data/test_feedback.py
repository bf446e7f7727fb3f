import gzip
import json
import os
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from conceptx_hub import ConceptXError
from conceptx_hub.adapting.learning.lesson import read_verdicts
from conceptx_hub.data.feedback import NoRoomError, Verdict, append_verdicts, check_feedback, start_feedback
from conceptx_hub.data.labels import load_corpus


@pytest.fixture
def path(tmp_path):
    return tmp_path / "feedback.jsonl"


def add(path, *texts, limit=2**20):
    append_verdicts(path, [Verdict(text, 1.0, "feedback") for text in texts], limit)


def texts_in(path):
    return load_corpus(path, "train").texts


def test_any_text_is_read_back(path):
    texts = ["a\0b", "one\r\ntwo\u2028three\x85", '"}\n{"label": 0', "Спасибо 🙂", "```", "12"]
    add(path, *texts, "cut \ud83d")
    assert texts_in(path) == [*texts, "cut \ufffd"]
    assert 'ud83d"' not in path.read_text()  # Stricter JSON readers refuse it.


def test_only_the_owner_can_read_it_even_if_it_was_made_by_hand(path):
    start_feedback(path)
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o644)
    add(path, "First")
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("mend", [start_feedback, check_feedback, add])
@pytest.mark.parametrize(("kept", "zeros"), [(1, 0), (60, 0), (-2, 0), (0, 50), (9, 50)])
def test_half_a_line_is_removed_and_reported(path, caplog, mend, kept, zeros):
    add(path, "First")
    line = path.read_bytes()
    path.write_bytes(line + line[:kept] + bytes(zeros))
    more = ["Second"] if mend is add else []
    mend(path, *more)
    assert texts_in(path) == ["First", *more]
    assert "Removed half a line" in caplog.text


@pytest.mark.parametrize(("kept", "left"), [(-1, ["First"]), (-5, [])])
def test_a_first_line_with_no_end_is_kept_if_it_is_whole(path, kept, left):
    add(path, "First")
    path.write_bytes(path.read_bytes()[:kept])
    add(path, "Second")
    assert [json.loads(line)["text"] for line in path.read_text().splitlines()] == [*left, "Second"]


def test_a_write_that_fails_part_way_is_taken_back(path):
    add(path, "First")
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (2 * len(before) + 20, limits[1]))  # As a full disk cuts a write.
        try:
            add(path, "Second", "Third")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == before


def test_several_writers_keep_to_the_limit(path):
    def write(number):
        with suppress(NoRoomError):
            add(path, f"Text {number}", limit=limit)
            return f"Text {number}"

    add(path, "Text 10")
    limit = 20 * path.stat().st_size
    with ThreadPoolExecutor(8) as pool:
        acknowledged = list(filter(None, pool.map(write, range(11, 50))))
    assert (path.stat().st_size, sorted(texts_in(path))) == (limit, ["Text 10", *acknowledged])


@pytest.mark.parametrize("looks", [0, 1], ids=["before the write", "during it"])
def test_a_verdict_that_a_move_overtakes_goes_to_the_next_file(path, monkeypatch, looks):
    def move_at_that_look(ours, named):
        nonlocal looks
        looks -= 1
        if looks == -1:
            path.rename(moved)
        return looks != -1 and same(ours, named)

    add(path, "First")
    moved, same = path.with_name("week.jsonl"), os.path.samestat
    monkeypatch.setattr("os.path.samestat", move_at_that_look)
    add(path, "Second")
    assert (texts_in(moved), texts_in(path)) == (["First"], ["Second"])


def test_learn_reads_lines_with_and_without_ids(path):
    old = '{"format": "conceptx-feedback", "format_version": 1, "time": "2026-12-01T09:30:00Z", "source": "feedback", '
    path.write_text("".join(f'{old}"label": 0.0, "text": "Old {number}"}}\n' for number in range(1500)))
    (earlier := path.with_name("earlier.jsonl")).write_text(f'{old}"label": 0.0, "text": "Oldest"}}\n')
    ids = [0, "comment:7", None, 2**70, ""]
    append_verdicts(path, [Verdict(f"New {at}", 1.0, "feedback", one) for at, one in enumerate(ids)], 2**20)
    corpus = read_verdicts([str(earlier), str(path)], "train", print)
    assert (len(corpus), corpus.toxic.sum(), corpus.texts[0], corpus.texts[-1]) == (1506, 5, "Oldest", "New 4")


def test_a_newer_version_is_refused_wherever_it_is(path):
    add(path, "First")
    line = path.read_bytes()
    newer = line.replace(b'"format_version": 1', b'"format_version": 2')
    path.write_bytes(newer)
    (joined := path.with_name("weeks.jsonl.gz")).write_bytes(gzip.compress(line + newer))
    for check, file in ((start_feedback, path), (check_feedback, path), (check_feedback, joined)):
        with pytest.raises(ConceptXError, match=r"format version 2.*Upgrade"):
            check(file)


def test_other_sources_pass_untouched(path):
    path.write_text(content := '{"text": "conceptx-feedback", "format_version": 9}\n{"')
    for source in (path, path.parent, "someone/dataset"):
        check_feedback(source)
    assert path.read_text() == content
