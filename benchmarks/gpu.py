"""Time training and scoring on a GPU, and check its scores against the CPU's.

The encoder has roberta-base's shape and random weights, so only its configuration and tokenizer are downloaded.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from conceptx_hub import ToxicityExplainer
from conceptx_hub.toxicity.networks.target import Target
from conceptx_hub.toxicity.scores import score_texts
from conceptx_hub.toxicity.training.data import load_training_data
from conceptx_hub.toxicity.training.recipes import DEFAULT_BASE, choose_recipe
from conceptx_hub.toxicity.training.whole_pair import train_pair


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="Civil Comments, or other rows with concept labels")
    recipe = choose_recipe("adapter", epochs=1, batch_size=32)
    data = load_training_data(parser.parse_args().data, recipe, rows=7500)
    texts = data.train.texts
    print(torch.cuda.get_device_name(), f"with torch {torch.__version__}")
    with TemporaryDirectory() as folder:
        base, pair = Path(folder, "base"), Path(folder, "pair")
        AutoModel.from_config(AutoConfig.from_pretrained(DEFAULT_BASE)).save_pretrained(base)
        AutoTokenizer.from_pretrained(DEFAULT_BASE).save_pretrained(base)
        started = time.perf_counter()
        train_pair(data.material(recipe), pair, recipe, Target(str(base)))
        print(f"A whole training run, one epoch of {len(texts)} rows: {time.perf_counter() - started:.0f} s")
        gpu, cpu = (ToxicityExplainer.from_pretrained(pair, device=device) for device in ("cuda", "cpu"))
        first, second = (score_texts(explainer, texts[:64]) for explainer in (gpu, cpu))
        print(f"Largest difference from the CPU: {np.abs(first.probabilities - second.probabilities).max():.0e}")
        started = time.perf_counter()
        score_texts(gpu, texts)
        print(f"Scores, gradients and word scores: {1000 * (time.perf_counter() - started) / len(texts):.2f} ms a row")


if __name__ == "__main__":
    main()
