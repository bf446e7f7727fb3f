"""ContextCite's method (Cohen-Wang et al., 2024): a Lasso on the logit of the reply under random ablations.

It runs on the same model, precision and forward pass as ConceptX, one ablation at a time.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import Lasso
from sklearn.preprocessing import StandardScaler

from conceptx_hub.llm.likelihood import OnTokens
from conceptx_hub.llm.messages import Chat, as_turn
from conceptx_hub.llm.reply_scorer import ReplyScorer
from conceptx_hub.tracing.sources import Excerpt, without

ABLATIONS = 64


def log_probabilities(
    scorer: ReplyScorer, chat: Chat, reply: str, removals: Sequence[Sequence[Excerpt]], on_tokens: OnTokens = int
) -> np.ndarray:
    """Return the reply's log-probability after each removal from the whole chat."""
    ids = scorer.encode(reply).ids
    chats = [[as_turn(message) for message in without(chat, removed)] for removed in removals]
    return scorer.score(chats, ids, len(ids), on_tokens).sum(axis=1)


def context_cite(
    scorer: ReplyScorer, chat: Chat, reply: str, sources: Sequence[Excerpt], on_tokens: OnTokens = int
) -> np.ndarray:
    """Return each source's weight."""
    kept = np.random.default_rng(0).random((ABLATIONS, len(sources))) < 0.5
    removals = [[sources[at] for at in np.flatnonzero(~row)] for row in kept]
    found = np.concatenate([log_probabilities(scorer, chat, reply, [removed], on_tokens) for removed in removals])
    logits = found - np.log(-np.expm1(np.minimum(found, -1e-9)))
    scaler = StandardScaler().fit(kept)
    lasso = Lasso(alpha=0.01).fit(scaler.transform(kept), logits / len(scorer.encode(reply).ids))
    return lasso.coef_ / scaler.scale_
