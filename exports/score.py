"""Score and explain a comment with an ONNX export, using only onnxruntime, tokenizers and numpy.

Usage: python score.py FOLDER TEXT
"""

import json
import os
import re
import sys
from pathlib import Path

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reads this as it is imported.

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

if len(sys.argv) != 3:
    sys.exit(__doc__)
folder, text = Path(sys.argv[1]), sys.argv[2]

manifest = json.loads((folder / "conceptx.json").read_text("utf-8"))
tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
tokenizer.encode_special_tokens = True  # So that a special token typed in a comment is only text.
session = onnxruntime.InferenceSession(folder / "model.onnx", providers=["CPUExecutionProvider"])
if manifest.get("learned") and "unlearned_logits" not in (output.name for output in session.get_outputs()):
    sys.exit("This graph lacks what its model has learned. Score it with `conceptx toxicity`, or learn again.")

encoding = tokenizer.encode(text)
if len(encoding) > manifest["window"]:
    sys.exit(f"The text is over {manifest['window']} tokens. `conceptx toxicity` scores it in windows.")
ids = np.array([encoding.ids], dtype=np.int64)
outputs = session.run(
    ["toxicity", "concept_probabilities", "concept_gradients", "token_scores"],
    {"input_ids": ids, "attention_mask": np.ones_like(ids)},
)
toxicity, probabilities, gradients, token_scores = (output[0] for output in outputs)

# Swearing at nobody may be allowed. Some concepts, such as a threat, flag a text however calm it sounds.
kinds = manifest["concepts"][: len(probabilities) - manifest.get("added_concepts", 0)]
present = {
    name for name, found in zip(manifest["concepts"], probabilities >= manifest["thresholds"][1:], strict=True) if found
}
top = probabilities[: len(kinds)].argmax()
swears = kinds[top] == "obscene" and probabilities[top] >= 0.75 * manifest["thresholds"][1 + top]
only_swears = swears and present & set(kinds) <= {"obscene"}
over = toxicity >= manifest["thresholds"][0] and not (only_swears and manifest.get("allows_swearing"))
toxic = over or present & set(manifest.get("flagging_concepts", []))

# A word's score is the sum over the tokens that touch it. Row 0 of `token_scores` is the verdict's.
starts, ends = np.array(encoding.offsets).T
result = {
    "toxicity": float(toxicity),
    "toxic": bool(toxic),
    "concepts": {
        name: {"probability": float(probability), "gradient": float(gradient)}
        for name, probability, gradient in zip(manifest["concepts"], probabilities, gradients, strict=True)
    },
    "words": [
        {"text": word[0], "score": float(token_scores[0, (starts < word.end()) & (ends > word.start())].sum())}
        for word in re.finditer(r"\w+", text)
    ],
}
print(json.dumps(result, indent=2))
