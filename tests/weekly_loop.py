"""Run the manual's weekly loop, line by line, as a forum's engineer would."""

import json
import os
import re
import subprocess
from contextlib import closing

from tests.conftest import ROOT
from tests.forum import save
from tests.service.running import Client, wait_until

START, FIRST_WEEK, LATER_WEEK, (CALIBRATE,) = (
    block.splitlines()
    for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs/learning.md").read_text().split("\n## ")[1], re.DOTALL)
)


class Forum:
    """A folder with a running service. `programs` is the folder of `conceptx`."""

    def __init__(self, programs, folder, kept_apart, *, policy=False):
        environment = {"PATH": f"{programs}:{os.environ['PATH']}", "HF_HUB_OFFLINE": "1", "PYTHONPATH": ""}
        self.shell = {"shell": True, "cwd": folder, "env": os.environ | environment, "text": True}
        self.folder, self.policy, self.weeks, self.printed = folder, policy, 0, {}
        save(folder / "kept-apart.csv", kept_apart)
        if policy:
            self.run(CALIBRATE.replace(" --model model-02", ""))
        self.run(*START)

    def run(self, line):
        """Run a line of the manual. Returns whether the next should follow."""
        line = re.sub(r"(conceptx (?:api|learn|compare))", r"\1" + " --policy policy.json" * self.policy, line)
        if line.startswith("conceptx api"):  # In place of the shell's `&`, so that the test can wait for it.
            self.server = subprocess.Popen(
                f"exec {line.split(' & ')[0]} --port 0", stdout=subprocess.PIPE, **self.shell
            )
            (self.folder / "api.pid").write_text(str(self.server.pid))
            self.service = Client(
                next(word for word in self.server.stdout.readline().split() if "//127.0.0.1:" in word)
            )
        elif " && wait " in line:
            self.close()
        else:
            done = subprocess.run(line + " --json" * ("compare" in line), capture_output=True, **self.shell)
            assert not done.returncode or "Nothing was written" in done.stderr or "worse" in done.stdout, done.stderr
            assert "needs calibrating" not in done.stderr
            self.printed[line.split()[1]] = done.stdout + done.stderr * bool(done.returncode)
            return not done.returncode
        return True

    def week(self, verdicts):
        """Send a week's verdicts, and follow the manual. Returns whether the service now has a new model."""
        for start in range(0, len(verdicts), 50):
            some = [{"text": text, "toxic": bool(toxic)} for text, toxic in verdicts[start : start + 50]]
            self.service.send_json("/v1/feedback", {"verdicts": some}).raise_for_status()
        self.weeks += 1
        lines = LATER_WEEK if (self.folder / "current").exists() else FIRST_WEEK
        lines = [*lines[:3], *[CALIBRATE] * self.policy, *lines[3:]]
        if not all(self.run(re.sub(r"(?<=week-|odel-)0\d", f"{self.weeks:02}", line)) for line in lines):
            return False
        wait_until(lambda: f"model-{self.weeks:02}" in self.service.get("/health").text)
        return True

    def results(self, texts):
        parts = (texts[start : start + 50] for start in range(0, len(texts), 50))
        replies = (self.service.send_json("/v1/toxicity", {"texts": part}).json() for part in parts)
        return [result for reply in replies for result in reply["results"]]

    def close(self):
        self.service.close()
        self.server.terminate()
        self.server.communicate()


def run_weekly_loop(programs, folder, week, kept_apart, texts):
    """Return the first week's comparison, and the new service's results for `texts`."""
    with closing(Forum(programs, folder, kept_apart)) as forum:
        assert forum.week(week), forum.printed
        return json.loads(forum.printed["compare"]), forum.results(texts)
