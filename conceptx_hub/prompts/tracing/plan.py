from conceptx_hub.tracing.plan import plan_trace

__all__ = ["plan_trace"]
