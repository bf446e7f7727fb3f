import json
import sys
from collections import Counter
from contextlib import closing

import pytest

from tests.conftest import ROOT
from tests.forum import TAUNT, printed_actions, verdicts
from tests.weekly_loop import Forum

FOREIGN = ["Te mataré cuando te vea", "Eres un idiota", "Muchas gracias por la respuesta."]


@pytest.mark.slow
@pytest.mark.parametrize("policy", [False, True], ids=["no policy", "a policy"])
def test_for_three_weeks_the_service_does_what_the_commands_printed(policy, tmp_path):
    (tmp_path / "conceptx").write_text(f'#!/bin/sh\nPYTHONPATH={ROOT} exec {sys.executable} -m conceptx_hub "$@"\n')
    (tmp_path / "conceptx").chmod(0o755)
    kept_apart = verdicts(250, 9)
    texts, labels = map(list, zip(*kept_apart, strict=True))
    with closing(Forum(tmp_path, tmp_path, kept_apart, policy=policy)) as forum:
        for week in range(3):
            rows = [(f"{text}, week {week}", toxic) for text, toxic in verdicts(120, week)]
            assert forum.week(rows), forum.printed
            served = Counter(zip((result["action"] for result in forum.results(texts)), labels, strict=True))
            if policy:
                assert served == printed_actions(forum.printed["calibrate"])
            else:
                for action, counts in json.loads(forum.printed["compare"])["actions"].items():
                    assert counts["new"] == {"harmless": served[action, False], "toxic": served[action, True]}
            assert [result["toxic"] for result in forum.results([TAUNT, *FOREIGN])] == [True, True, True, False]
