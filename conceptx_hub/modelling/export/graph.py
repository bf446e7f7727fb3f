"""Join the trunk and both tops into one graph, and write it with all that scoring needs."""

import logging
import warnings
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Literal

import onnx
import torch
from torch import Tensor, nn

from conceptx_hub.errors import ConceptXError
from conceptx_hub.files import atomic_folder
from conceptx_hub.modelling.export.quantize import measure_channels, quantize_rows
from conceptx_hub.modelling.export.trunk import RUNTIME_DOMAIN, trunk_graph
from conceptx_hub.modelling.export.vocabulary import with_vocabulary
from conceptx_hub.toxicity.manifest import Manifest
from conceptx_hub.toxicity.networks.folded import can_fold
from conceptx_hub.toxicity.networks.models import Networks, uncut_copy
from conceptx_hub.toxicity.networks.pair import Pair
from conceptx_hub.toxicity.networks.torch_backend import Tops
from conceptx_hub.toxicity.scoring.batches import Signals
from conceptx_hub.toxicity.scoring.learned_graph import with_lesson
from conceptx_hub.toxicity.scoring.onnx_backend import GRAPH_FILE, TOKENIZER_FILE
from conceptx_hub.toxicity.scoring.preparation import english_only

Precision = Literal["int8", "fp32"]

_OPSET = 23
_LARGE_WEIGHT = 2**14
_OUTPUTS = ("toxicity", "concept_probabilities", "concept_gradients", *Signals._fields)


class _Outputs(nn.Module):
    def __init__(self, networks: Networks) -> None:
        super().__init__()
        self.tops = Tops(networks)

    def forward(self, hidden: Tensor, attention_mask: Tensor) -> tuple[Tensor, ...]:
        signals = self.tops(hidden, None, attention_mask)
        probabilities, target, concepts = signals[0].sigmoid(), signals[1][:, :1], signals[1][:, 1:]
        independent = (concepts * target).sum(-1) / (concepts * concepts).sum(-1)
        return probabilities[:, 0], probabilities[:, 1:], independent, *signals


def _tops_model(networks: Networks) -> onnx.ModelProto:
    example = (torch.zeros(3, 7, networks.target.config.hidden_size), torch.ones(3, 7, dtype=torch.long))
    axes = {0: "batch", 1: "tokens"}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # It lists optional packages that are absent.
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Outputs(networks).eval(),
            example,
            input_names=["hidden", "attention_mask"],
            output_names=list(_OUTPUTS),
            dynamic_shapes=(axes, axes),
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    return program.model_proto


def _store_in_eight_bits(graph: onnx.GraphProto) -> None:
    """Shrink the weight matrices on disk. The runtime expands them once, on loading, and multiplies in fp32."""
    for stored in list(graph.initializer):
        weight, name = onnx.numpy_helper.to_array(stored), stored.name
        if weight.ndim > 1 and weight.size >= _LARGE_WEIGHT:
            graph.initializer.remove(stored)
            names = [f"{name}.levels", f"{name}.scales"]
            graph.initializer.extend(map(onnx.numpy_helper.from_array, quantize_rows(weight), names))
            graph.node.insert(0, onnx.helper.make_node("Mul", [f"{name}.float", names[1]], [name]))
            graph.node.insert(0, onnx.helper.make_node("Cast", names[:1], [f"{name}.float"], to=onnx.TensorProto.FLOAT))


def _sample(manifest: Manifest) -> list[str]:
    """Return the texts on which the layers' ranges are measured."""
    names = ["sample.txt", *["sample_languages.txt"] * (not english_only(manifest))]
    return [line for name in names for line in files(__package__).joinpath(name).read_text("utf-8").strip().split("\n")]


def _whole_model(networks: Networks, sample: list[str], precision: Precision, group: int) -> onnx.ModelProto:
    graph = trunk_graph(networks.target, measure_channels(networks, sample) if precision == "int8" else None, group)
    tops = _tops_model(networks)
    for node in tops.graph.node:
        del node.metadata_props[:]  # Stack traces, with the paths of the exporting machine.
    if precision == "int8":
        _store_in_eight_bits(tops.graph)
    graph.node.extend(tops.graph.node)
    graph.initializer.extend(tops.graph.initializer)
    graph.output.extend(tops.graph.output)
    opsets = [onnx.helper.make_opsetid("", _OPSET), onnx.helper.make_opsetid(RUNTIME_DOMAIN, 1)]
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10, producer_name="conceptx")


def export_onnx(
    pair: Pair, output: Path, *, precision: Precision = "int8", vocabulary: int | None = None, group: int = 1
) -> None:
    """Write the new folder `output`, which `ToxicityExplainer.from_pretrained` loads without torch.

    It keeps `vocabulary` tokens, and a byte of their embeddings stands for `group` numbers.
    """
    networks = pair.networks
    if not can_fold(networks.target):
        raise ConceptXError(
            f"Only RoBERTa, XLM-RoBERTa and BERT pairs export to ONNX, and this is {networks.target.config.model_type}."
        )
    if group > 1 and (precision != "int8" or networks.target.config.hidden_size % group):
        raise ConceptXError(f"--group needs int8, and must divide the width, {networks.target.config.hidden_size}.")
    if vocabulary and pair.manifest.learned:
        raise ConceptXError("--vocabulary renumbers the tokens that this pair has learned. Export first, then learn.")
    if vocabulary:
        networks = with_vocabulary(networks, vocabulary, pair.manifest.languages)
    with atomic_folder(output) as draft:
        model = _whole_model(networks, _sample(pair.manifest), precision, group)
        (draft / GRAPH_FILE).write_bytes(with_lesson(model.SerializeToString(), pair.manifest))
        uncut_copy(networks.tokenizer).save(str(draft / TOKENIZER_FILE), pretty=False)
        storage = {"layout": "onnx", "precision": precision, "pad_id": networks.tokenizer.pad_token_id}
        replace(pair.manifest, storage=storage).save(draft)
