"""Shrink a vocabulary of a hundred languages to what a model's own languages need."""

import copy
import json
from dataclasses import replace
from typing import Any

import numpy as np
from py3langid.langid import MODEL_FILE, LanguageIdentifier
from tokenizers import Tokenizer
from torch import nn
from transformers import PreTrainedTokenizerFast

from conceptx_hub.errors import ConceptXError
from conceptx_hub.modelling.export.quantize import coarse
from conceptx_hub.toxicity.networks.models import Networks

_WORD_START = "\u2581"


def _worth(pieces: list[tuple[str, float]], languages: list[str]) -> np.ndarray:
    """Rank pieces by their frequency in all languages, times the square of these languages' share of their uses."""
    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.nb_ptc = detector.nb_ptc.astype(float)  # In float32, near ties would fall differently on each CPU.

    def worth(piece: str, log_frequency: float) -> float:
        share = sum(chance for code, chance in detector.rank(piece.replace(_WORD_START, " ")) if code in languages)
        return log_frequency + 2 * np.log(share + 1e-9)

    # With every single character, any word can still be spelled.
    return coarse(np.array([np.inf if len(piece) == 1 else worth(piece, score) for piece, score in pieces]))


def _renumbered(content: dict[str, Any], kept: list[int]) -> dict[str, Any]:
    model, new_id = content["model"], {old: new for new, old in enumerate(kept)}
    model["vocab"] = [[piece, round(score, 2)] for piece, score in map(model["vocab"].__getitem__, kept)]
    model["unk_id"] = new_id[model["unk_id"]]
    for token in content["added_tokens"]:
        token["id"] = new_id[token["id"]]
    return content


def with_vocabulary(networks: Networks, size: int, languages: list[str]) -> Networks:
    """Keep `size` tokens. A word that loses its token is read in smaller pieces."""
    tokenizer, content = networks.tokenizer, json.loads(networks.tokenizer.backend_tokenizer.to_str())
    if content["model"]["type"] != "Unigram":
        raise ConceptXError("--vocabulary needs a Unigram tokenizer, such as XLM-RoBERTa's.")
    worth = _worth(content["model"]["vocab"], languages)
    worth[[token["id"] for token in content["added_tokens"]]] = np.inf
    # The tokens that frame and pad a text keep their numbers, which the networks and the tokenizer's rules hold.
    worth[: 1 + max(*tokenizer("")["input_ids"], tokenizer.pad_token_id)] = np.inf
    if size < (needed := int(np.isinf(worth).sum())):
        raise ConceptXError(f"--vocabulary must be at least {needed:,}, which is every single character.")
    kept = sorted(np.argsort(-worth, kind="stable")[:size].tolist())
    smaller = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(_renumbered(content, kept))),
        split_special_tokens=True,
        **tokenizer.special_tokens_map,
    )
    table = networks.target.get_input_embeddings()
    rows = nn.Embedding.from_pretrained(table.weight[kept])
    target, concept = copy.deepcopy(
        (networks.target, networks.concept), {id(table): rows, id(table.weight): rows.weight}
    )
    return replace(networks, target=target, concept=concept, tokenizer=smaller)
