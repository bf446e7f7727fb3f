"""The longest text that the library takes, in kinds that cost more than prose for each token."""

import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.speed.jobs import joined
from conceptx_hub import ToxicityExplainer


def _texts(data: Path) -> dict[str, str]:
    prose = pd.read_parquet(data / "xquad/english.parquet").context.unique().tolist()
    chinese = pd.read_parquet(data / "multilingual/parallel.parquet").query("lang == 'zh'").text.tolist()
    words = " ".join(prose).split()
    lines = [words[at : at + 24] for at in range(0, len(words) - 24, 24)]
    marked = "## {} {}\n\n- **{}** `{}` [{}](https://example.org/) _{}_\n- "
    return {
        "Prose": joined(prose),
        "Chinese": joined(chinese),
        "Markdown": joined([marked.format(*one) + " ".join(one[6:]) for one in lines]),
        "HTML": joined([f'<p class="post"><b>{one[0]}</b> {" ".join(one[1:])}<br></p>' for one in lines]),
        "Asterisks between words": joined(["*".join(one) for one in lines]),
        "Asterisks alone": joined(["*"]).replace("\n", "*"),
    }


def odd_text_rows(data: Path, explainer: ToxicityExplainer) -> Iterator[list[str]]:
    """Yield a table's rows. The tokens are those of the text as it is given."""
    yield ["100,000 characters of", "Tokens", "Seconds", "For each token, against prose"]
    prose = None
    for kind, text in _texts(data).items():
        explainer.explain(text[:500])
        started = time.perf_counter()
        explainer.explain(text)
        seconds = time.perf_counter() - started
        tokens = len(explainer.scorer.backend.tokenizer.encode(text))
        prose = prose or seconds / tokens
        yield [kind, f"{tokens:,}", f"{seconds:.1f}", f"{seconds / tokens / prose:.1f}\N{MULTIPLICATION SIGN}"]
