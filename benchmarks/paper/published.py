"""The paper's numbers, under the labels that it prints."""

SPLITS = {"train": 36_000, "validation": 4_000, "test": 10_000}
POSITIVES = {
    "obscene": 11_997,
    "sexual_explicit": 4_098,
    "threat": 5_499,
    "insult": 17_741,
    "identity_attack": 10_441,
    "toxicity": 18_000,
}
# True negatives, false positives, false negatives and true positives.
MATRICES = {
    "toxicity": (4929, 71, 161, 4839),
    "identity_attack": (8102, 411, 749, 738),
    "insult": (6064, 603, 503, 2830),
    "obscene": (4526, 545, 36, 4893),
    "sexual_explicit": (6000, 1102, 504, 2394),
    "threat": (8621, 232, 600, 547),
    "before": (95, 9, 9, 87),
    "after": (89, 15, 9, 87),
}
# Loss, accuracy and F1. Table 4 swaps the concept model's last two; these follow sections 5 and 6.2.
MODELS = {"target": (0.0942, 0.9768, 0.9768), "concepts": (0.2477, 0.8962, 0.7475)}
CONCEPT_ACCURACY = {"concepts": 0.8962, "logistic_regression": 0.8184}
# Precision, recall and F1.
CONCEPTS = {
    "obscene": (0.82, 0.86, 0.84),
    "threat": (0.72, 0.52, 0.61),
    "insult": (0.70, 0.82, 0.76),
    "sexual_explicit": (0.88, 0.98, 0.93),
    "identity_attack": (0.72, 0.53, 0.61),
}
# Harmless and passed, harmless and flagged, toxic and flagged, toxic and missed.
GRADIENTS = {
    "CG": {
        "obscene": (-0.143, -0.0301, 0.0457, 0.0594),
        "threat": (-0.0922, -0.0238, 0.0301, 0.0421),
        "sexual_explicit": (-0.109, -0.0214, 0.0545, 0.0195),
        "insult": (-0.116, -0.0376, 0.0913, 0.0657),
        "identity_attack": (-0.0663, -0.00989, 0.0456, 0.0401),
        "race": (0.191, 0.205, 0.0559, 0.0132),
        "religion": (-0.0781, -0.0457, 0.208, 0.277),
        "gender": (-0.0295, -0.00756, 0.00365, 0.0205),
    },
    "CAV": {
        "obscene": (-0.0731, 0.0162, 0.0484, 0.0653),
        "threat": (-0.0614, -0.0144, 0.0287, 0.0357),
        "sexual_explicit": (-0.128, 0.0483, 0.111, 0.133),
        "insult": (-0.0681, -0.0109, 0.0794, 0.0641),
        "identity_attack": (-0.0570, -0.00528, 0.0242, 0.0506),
    },
}
DISCOVERY = {"civil_comments": (232, 786, 8)}  # Mistakes, words and groups.
SET_SENTENCES = {"civil_comments": (923, 1346, 794, 2028, 397), "hatexplain": (1, 43, 460)}
SURGE_F1 = {"before": 0.9098, "after": 0.8799}
FOLDS_F1 = {"before": 0.8560, "after": 0.8437}
