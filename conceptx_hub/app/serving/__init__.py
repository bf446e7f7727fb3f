"""What stands between a visitor and the models: limits, queues, uploads and GPU calls."""
