"""Start a server, and call its routes as users do, without the Python client."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from conceptx_hub.app.page import build_page, launch

HERE = Path(__file__).parent


@contextmanager
def serving(engine, **options):
    page = build_page(engine)
    launch(page, server_name="127.0.0.1", prevent_thread_lock=True, quiet=True, **options)
    try:
        yield page
    finally:
        page.close(verbose=False)


def run(*command, given=None):
    done = subprocess.run(command, input=given, cwd=HERE, capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stderr
    return done.stdout


def node(script, kind="module"):
    assert (HERE / "node_modules").is_dir(), "Run: npm install --prefix tests/app --no-package-lock"
    return run("node", f"--input-type={kind}", given=script)


def curl(url, route, body):
    """Return a call's result, or the words of its refusal."""
    address = f"{url}/gradio_api/call/{route}"
    given = body if isinstance(body, str) else json.dumps(body)
    reply = json.loads(run("curl", "-s", address, "-H", "Content-Type: application/json", "-d", "@-", given=given))
    if "detail" in reply:
        return reply["detail"][0]["message"]
    data = json.loads(run("curl", "-sN", f"{address}/{reply['event_id']}").rpartition("\ndata: ")[2])
    return data["error"] if isinstance(data, dict) else data[0]
