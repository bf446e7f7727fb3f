from html import unescape

from conceptx_hub.app.tabs.widgets import render
from conceptx_hub.source import Source


def test_the_install_lines_follow_the_sources_address(monkeypatch):
    monkeypatch.setenv("CONCEPTX_SOURCE_URL", "https://git.example/a/b")
    named, unnamed = (
        unescape(render("use_it", snippets={}, source=one)) for one in (Source.from_environment(), Source())
    )
    assert 'href="https://git.example/a/b"' in named
    assert 'pip install "git+https://git.example/a/b#subdirectory=slim"' in named
    assert "pip install ." not in named
    assert "pip install ./slim" in unnamed
