"""Write a learned term into an export's graph, so that ONNX Runtime alone gives the learned scores.

The library reads the `unlearned_` outputs and adds the term itself, since `learn` tries terms that no graph holds.
"""

from functools import cache
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from conceptx_hub.toxicity.manifest import Manifest

UNLEARNED = "unlearned_"
_OWN = "lesson_"  # Begins the name of each node and constant that is added.
_KEPT = ("logits", "gradients", "token_scores")
_CHANGED = (*_KEPT, "toxicity", "concept_gradients")
_DATA_TYPES = {"f": (1, "<f4"), "i": (7, "<i8")}
# The slim package has no room for `onnx`. This is the part of its schema that is edited, and protobuf keeps the rest.
_SCHEMA = {
    "Model": {"graph": (7, "Graph")},
    "Graph": {"node": (1, "Node*"), "initializer": (5, "Tensor*"), "output": (12, "Value*")},
    "Node": {"input": (1, "string*"), "output": (2, "string*"), "name": (3, "string"), "op_type": (4, "string")},
    "Tensor": {"dims": (1, "int64*"), "data_type": (2, "int32"), "name": (8, "string"), "raw_data": (9, "bytes")},
    "Value": {"name": (1, "string"), "type": (2, "bytes")},
}


@cache
def _model_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="onnx_part.proto")
    for message, fields in _SCHEMA.items():
        described = file.message_type.add(name=message)
        for name, (number, kind) in fields.items():
            label, kind = "LABEL_REPEATED" if kind.endswith("*") else "LABEL_OPTIONAL", kind.rstrip("*")
            typed = {"type": "TYPE_MESSAGE", "type_name": kind} if kind in _SCHEMA else {"type": f"TYPE_{kind.upper()}"}
            described.field.add(name=name, number=number, label=label, **typed)
    return message_factory.GetMessages([file], descriptor_pool.DescriptorPool())["Model"]


def _free_outputs(graph: Any) -> None:
    """Leave the outputs that a lesson changes without a node: drop the last lesson, or rename the model's own."""
    if any(output.name.startswith(UNLEARNED) for output in graph.output):
        for entries in (graph.node, graph.initializer):
            del entries[[entry.name.startswith(_OWN) for entry in entries].index(True) :]
        return
    for names in (names for node in graph.node for names in (node.input, node.output)):
        names[:] = [UNLEARNED + name if name in _CHANGED else name for name in names]
    for output in [output for output in graph.output if output.name in _KEPT]:
        graph.output.add(name=UNLEARNED + output.name, type=output.type)


def with_lesson(serialized: bytes, manifest: Manifest) -> bytes:
    """Return an export's graph with the manifest's learned term, if it has one, in place of any earlier one."""
    if not (learned := manifest.learned):
        return serialized
    model = _model_class().FromString(serialized)
    graph = model.graph
    _free_outputs(graph)

    def constant(array: np.ndarray) -> str:
        (data_type, stored), name = _DATA_TYPES[array.dtype.kind], f"{_OWN}constant_{len(graph.initializer)}"
        graph.initializer.add(name=name, dims=array.shape, data_type=data_type, raw_data=array.astype(stored).tobytes())
        return name

    def op(operator: str, *inputs: Any, output: str = "") -> str:
        name = f"{_OWN}{len(graph.node)}"
        names = [one if isinstance(one, str) else constant(np.asarray(one)) for one in inputs]
        graph.node.add(name=name, op_type=operator, input=names, output=[output or name])
        return output or name

    # `Learned.pushes`, for a padded batch. A text's first and last tokens are special, and have none.
    place, last = op("CumSum", "attention_mask", 1), op("ReduceSum", "attention_mask", [1])
    inner = op("Where", op("And", op("Greater", place, 1), op("Less", place, last)), 1.0, 0.0)
    same = op("Equal", op("Unsqueeze", "input_ids", [2]), op("Unsqueeze", "input_ids", [1]))
    counts = op("Squeeze", op("MatMul", op("Where", same, 1.0, 0.0), op("Unsqueeze", inner, [2])), [2])
    shares = op("Div", inner, op("Max", counts, 1.0))
    inputs = op("Div", shares, op("Sqrt", op("Max", op("ReduceSum", shares, [1]), 1.0)))
    weights = op("Gather", np.append(learned.token_weights, 0.0), op("Min", "input_ids", len(learned.token_weights)))
    pushes = op("Mul", weights, inputs)

    verdict = np.eye(len(manifest.thresholds))[0]  # Picks output 0.
    term = op("Add", op("MatMul", "first_token", learned.direction[:, None]), op("ReduceSum", pushes, [1]))
    added = {
        "logits": op("Mul", op("Add", term, learned.bias), verdict),
        "gradients": np.outer(verdict, learned.direction),
        "token_scores": op("Mul", op("Unsqueeze", pushes, [1]), verdict[:, None]),
    }
    for name in _KEPT:
        op("Add", UNLEARNED + name, added[name], output=name)
    op("Sigmoid", op("MatMul", "logits", verdict), output="toxicity")
    target, concepts = op("Slice", "gradients", [0], [1], [1]), op("Slice", "gradients", [1], [len(verdict)], [1])
    along, norms = (op("ReduceSum", op("Mul", concepts, other), [2]) for other in (target, concepts))
    op("Squeeze", op("Div", along, norms), [2], output="concept_gradients")
    return bytes(model.SerializeToString())
