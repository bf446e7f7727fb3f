"""Small models and data on which training takes seconds."""

import csv
import random

import torch
from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

# With this seed the loss falls in the second epoch; with some it stays level until the last.
TRAINING_OPTIONS = ("--epochs", "4", "--learning-rate", "0.01", "--batch-size", "12", "--seed", "1")
FILLER = ["the", "river", "was", "calm", "and", "we", "walked", "home", "after", "lunch", "today"]


def _tiny_tokenizer():
    """RoBERTa's kind, with few words: loading and copying its 50,000 would take longer than training does."""
    from conceptx_hub.audit.shipped_sentences import read_sentences

    toy = [" ".join(["So", "idiot", "rubbish", *FILLER])] * 100
    texts = [*toy, *read_sentences("everyday"), *read_sentences("rude")]
    return RobertaTokenizer(model_max_length=512).train_new_from_iterator(texts, vocab_size=1500, show_progress=False)


def save_tiny_encoder(folder, tokenizer=None, window=512):
    tokenizer = tokenizer or _tiny_tokenizer()
    config = RobertaConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=window + 2,
        type_vocab_size=1,
        initializer_range=0.1,
        pad_token_id=tokenizer.pad_token_id,
    )
    torch.manual_seed(0)
    RobertaModel(config, add_pooling_layer=False).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_toy_data(folder):
    folder.mkdir(exist_ok=True)
    rng = random.Random(0)
    for split, size in (("train", 240), ("validation", 48), ("test", 48)):
        with (folder / f"{split}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "text", "toxic", "insult", "grumble"])
            for number in range(size):
                insult, grumble = number % 4 == 0, number % 4 == 1
                words = rng.sample(FILLER, rng.randint(3, 7)) + ["idiot"] * insult + ["rubbish"] * grumble
                text = "So " + " ".join(rng.sample(words, len(words)))
                writer.writerow([number, text, int(insult or grumble), int(insult), int(grumble)])
    return folder
