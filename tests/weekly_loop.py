"""Run the manual's weekly loop, line by line, as a forum's engineer would."""

import json
import os
import re
import subprocess
from contextlib import contextmanager

from tests.conftest import ROOT
from tests.forum import save
from tests.service.running import Client


@contextmanager
def _serving(line, **shell):
    with subprocess.Popen(f"exec {line} --port 0", stdout=subprocess.PIPE, **shell) as server:
        try:
            with Client(next(word for word in server.stdout.readline().split() if "//127.0.0.1:" in word)) as client:
                yield client
        finally:
            server.terminate()


def run_weekly_loop(programs, folder, week, kept_apart, texts):
    """Return the comparison, and the new service's results for `texts`. `programs` is the folder of `conceptx`."""
    section = (ROOT / "docs" / "learning.md").read_text().split("\n## ")[1]
    serve, move, learn, compare, serve_again = re.findall(r"^ +((?:conceptx|mv) .*)", section, re.MULTILINE)
    environment = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}", "HF_HUB_OFFLINE": "1", "PYTHONPATH": ""}
    shell = {"shell": True, "cwd": folder, "env": environment, "text": True}
    save(folder / "kept-apart.csv", kept_apart)
    with _serving(serve, **shell) as service:
        for start in range(0, len(week), 50):
            verdicts = [{"text": text, "toxic": bool(toxic)} for text, toxic in week[start : start + 50]]
            service.send_json("/v1/feedback", {"verdicts": verdicts}).raise_for_status()
        for line in (move, learn):
            subprocess.run(line, check=True, **shell)
    comparison = json.loads(subprocess.check_output(f"{compare} --json", **shell))
    with _serving(serve_again, **shell) as service:
        return comparison, service.send_json("/v1/toxicity", {"texts": texts}).json()["results"]
