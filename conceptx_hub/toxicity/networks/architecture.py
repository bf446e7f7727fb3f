"""Cut a transformers classifier into its trunk (all but the last layer) and its top."""

import copy
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from conceptx_hub.errors import ConceptXError

# transformers' own annotations do not describe the submodules that are reached here.
Classifier = Any


class _ReachedLastLayerError(Exception):
    """Carries the trunk's output out of a forward pass that need go no further."""


def _layers_path(model: Classifier) -> str:
    depth = getattr(model.config, "num_hidden_layers", None)
    for name, module in model.named_modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return str(name)
    raise ConceptXError(f"A {model.config.model_type} model has no stack of layers to take gradients in.")


def layers(model: Classifier) -> list[Any]:
    """Return the transformer layers in order."""
    return list(model.get_submodule(_layers_path(model)))


def _with_submodule(module: nn.Module, path: str, new: nn.Module) -> nn.Module:
    """Return a view of `module` with one part swapped. The original stays safe for other threads."""
    name, _, rest = path.partition(".")
    view = copy.copy(module)
    view._modules = {**module._modules, name: _with_submodule(getattr(module, name), rest, new) if rest else new}
    return view


def _run(model: Classifier, before: Sequence[nn.Module], hook: Callable[..., Any], ids: Tensor, mask: Tensor) -> Any:
    last = copy.copy(layers(model)[-1])
    last._forward_pre_hooks = OrderedDict()
    last.register_forward_pre_hook(hook)
    view = _with_submodule(model, _layers_path(model), nn.ModuleList([*before, last]))
    return view(input_ids=ids, attention_mask=mask)


def run_trunk(model: Classifier, ids: Tensor, mask: Tensor) -> Tensor:
    """Return the last layer's input, [batch, tokens, width]."""

    def stop(_layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        raise _ReachedLastLayerError(inputs[0])

    try:
        _run(model, layers(model)[:-1], stop, ids, mask)
    except _ReachedLastLayerError as reached:
        return reached.args[0]
    raise ConceptXError(f"A {model.config.model_type} model never runs its last layer.")


def run_top(model: Classifier, hidden: Tensor, ids: Tensor, mask: Tensor) -> Tensor:
    """Return the logits that the last layer and head give for the trunk's output `hidden`."""
    return _run(model, [], lambda _layer, inputs: (hidden, *inputs[1:]), ids, mask).logits


def without_output_layer(model: Classifier) -> Classifier:
    """Return a view of a classifier whose logits are what its output layer would read."""
    return _with_submodule(model, output_layer(model)[0], nn.Identity())


def top_parameters(model: Classifier) -> dict[str, nn.Parameter]:
    """Return the parameters of the last layer, the pooler and the head."""
    last = f"{_layers_path(model)}.{len(layers(model)) - 1}."
    body = f"{model.base_model_prefix}."
    return {
        name: parameter
        for name, parameter in model.named_parameters()
        if name.startswith((last, f"{body}pooler.")) or not name.startswith(body)
    }


def output_layer(model: Classifier) -> tuple[str, nn.Linear]:
    """Return the linear layer that gives the logits, with its name."""
    head = ((name, module) for name, module in model.named_modules() if not name.startswith(model.base_model_prefix))
    return [(name, module) for name, module in head if isinstance(module, nn.Linear)][-1]


def new_concept_model(target: Classifier, concepts: Sequence[str]) -> Classifier:
    """Return a copy of `target` that shares its trunk and has one fresh output for each concept."""
    top = top_parameters(target)
    shared = {id(parameter): parameter for name, parameter in target.named_parameters() if name not in top}
    model = copy.deepcopy(target, shared)
    name, old = output_layer(model)
    model.set_submodule(name, nn.Linear(old.in_features, len(concepts), device=old.weight.device))
    model.config.id2label = dict(enumerate(concepts))
    model.config.label2id = {concept: index for index, concept in enumerate(concepts)}
    model.config.problem_type = "multi_label_classification"
    model.num_labels = len(concepts)
    return model


@torch.no_grad()
def check_splits_cleanly(model: Classifier) -> None:
    """Refuse a classifier whose trunk and top do not add up to it, or whose head reads more than the first token."""
    ids = torch.arange(5, 17, device=model.device).view(2, 6)
    mask = torch.ones_like(ids)
    mask[1, 4:] = 0

    def blank_other_tokens(_layer: nn.Module, _inputs: Any, output: Any) -> None:
        (output if isinstance(output, Tensor) else output[0])[:, 1:] = 0

    try:
        whole = model(input_ids=ids, attention_mask=mask).logits
    except ValueError:  # A decoder with no padding token.
        whole = None
    with layers(model)[-1].register_forward_hook(blank_other_tokens):
        same = whole is not None and torch.allclose(
            run_top(model, run_trunk(model, ids, mask), ids, mask), whole, atol=1e-4
        )
    if not same:
        raise ConceptXError(
            f"This {model.config.model_type} model does not classify from its first token, "
            "as BERT, RoBERTa and DistilBERT do, so Concept Gradients are not defined for it."
        )
