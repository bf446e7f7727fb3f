"""The public names for planning a trace. The work is done in `conceptx_hub.tracing`."""
