"""All that needs torch to run a pair: its models, the folded last layer and the back end."""
