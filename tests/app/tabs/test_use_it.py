"""The snippets and the whole page, as they work behind a real reverse proxy at a sub-path."""

import shutil
import socket
import subprocess
import sys
import time
from unittest.mock import MagicMock

import httpx
import pytest
from playwright.sync_api import expect

from conceptx_hub.app.tabs.use_it import snippets
from tests.app.calls import node, run, serving
from tests.app.tabs.steps import assert_fits_a_phone, click, csv_rows, downloaded, needs, open_tab, panel, upload
from tests.conftest import ROOT

pytestmark = needs("nginx")

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    log_format tokens "$http_authorization $http_x_hf_authorization";
    access_log tokens.log tokens;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; {location} }}
    server {{ listen 127.0.0.1:{other_port}; default_type text/html; return 200 "Another site"; }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="module")
def proxy(engine, tmp_path_factory):
    """nginx, set up as the manual says. Gives the page's address, another site's, and a log of tokens."""
    folder = tmp_path_factory.mktemp("nginx")
    location = (ROOT / "docs" / "web.md").read_text().partition("```nginx")[2].partition("```")[0]
    with serving(engine, root_path="/conceptx") as server:
        port, other_port = free_port(), free_port()
        location = location.replace("127.0.0.1:7860", f"127.0.0.1:{server.server_port}")
        (folder / "nginx.conf").write_text(NGINX.format(port=port, other_port=other_port, location=location))
        with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            try:
                while not (folder / "nginx.pid").exists():
                    assert nginx.poll() is None
                    time.sleep(0.05)
                yield f"http://127.0.0.1:{port}/conceptx", f"http://127.0.0.1:{other_port}/", folder / "tokens.log"
            finally:
                nginx.kill()


@pytest.mark.slow
def test_the_page_works_at_a_sub_path_and_a_reload_keeps_its_tab(visit, proxy, held):
    page = visit(f"{proxy[0]}/")
    upload(page, "scores", [["text", "padding"], ["You idiot.", "x" * 100_000], *[["Hi.", "x" * 100_000]] * 12])
    click(page, "Score the file")
    assert [row["toxic"] for row in csv_rows(downloaded(page, "Download the results"))[:2]] == ["True", "False"]

    open_tab(page, "Prompts")
    expect(page).to_have_url(f"{proxy[0]}/#prompts")
    failed = []
    page.on("response", lambda response: response.ok or failed.append(response.url))
    page.reload()
    click(page, "Mood")
    expect(panel(page, "prompt").locator(".cx-progress")).to_contain_text("Generating responses: 1 of 8")
    click(page, "Stop")
    assert held.ended.wait(30)
    open_tab(page, "Use it")
    assert httpx.get(page.get_by_role("link", name="the schemas").evaluate("(link) => link.href")).is_success
    assert_fits_a_phone(page)
    page.get_by_role("link", name="Trace").click()
    expect(page.get_by_role("button", name="Trace the reply")).to_be_visible()
    assert not failed


@pytest.mark.slow
def test_the_snippets_run_as_copied_from_an_embedded_page(visit, proxy, echoing, monkeypatch):
    address, other_site, tokens = proxy
    page = visit(f"{address}/#use-it", within=[other_site], permissions=["clipboard-read", "clipboard-write"])

    def copied(frame, label):
        snippet = frame.get_by_role("group", name=label)
        click(snippet, "Copy")
        expect(snippet.get_by_role("button")).to_have_text("Copied")
        return page.evaluate("navigator.clipboard.readText()")

    embedding = copied(page, "Embed in a page")
    page.goto(other_site)
    page.evaluate("(html) => { document.body.innerHTML = html }", embedding)
    embedded = page.frame_locator("iframe")
    open_tab(embedded, "Use it")
    python, javascript, curl = (copied(embedded, label) for label in ("Python", "JavaScript", "curl"))

    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    printed = run(sys.executable, "-c", python)
    assert "'happy':" in printed and "supported ['The door code is 7431.']" in printed
    assert set(tokens.read_text().split()) == {"-"}
    for kind in ("commonjs", "module"):
        assert node(javascript, kind).splitlines() == ["true", "Describe a dog."]
    assert '"toxic": true' in run("sh", "-c", curl)
    if not shutil.which("zsh"):
        pytest.skip("needs zsh: run `make browser`")
    # As when it is pasted: an interactive zsh knows no comments.
    pasted = subprocess.run(["zsh", "-fis", "+Z"], input=f"{curl}\n", capture_output=True, text=True, timeout=60)
    assert '"toxic": true' in pasted.stdout and "zsh:" not in pasted.stderr


def test_on_a_space_the_snippets_send_the_visitors_own_token(proxy, monkeypatch):
    address, _, tokens = proxy
    monkeypatch.setenv("SPACE_ID", "tester/conceptx-space")
    shown, client = snippets(), MagicMock(**{"return_value.predict.side_effect": InterruptedError})
    monkeypatch.setattr("gradio_client.Client", client)
    with pytest.raises(InterruptedError):
        exec(shown["Python"], {})
    client.assert_called_once_with("tester/conceptx-space")
    assert 'connect("tester/conceptx-space", { token: process.env.HF_TOKEN })' in shown["JavaScript"]
    for token, sent in [("", "- -"), ("hf_made_up", "Bearer hf_made_up -")]:
        monkeypatch.setenv("HF_TOKEN", token)
        assert '"toxic": true' in run("sh", "-c", shown["curl"].replace("ADDRESS", address))
        assert tokens.read_text().splitlines()[-2:] == [sent, sent]
    tokens.write_text("")
