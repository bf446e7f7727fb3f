"""How well a model's verdicts and reasons agree with raters."""
