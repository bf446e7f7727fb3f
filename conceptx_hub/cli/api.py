"""`conceptx api`"""

import ipaddress
import signal
from pathlib import Path
from queue import SimpleQueue
from typing import Annotated

import typer

from conceptx_hub.cli.options import ModelOptions
from conceptx_hub.errors import ConceptXError
from conceptx_hub.service.settings import Settings


def api(
    chosen: ModelOptions,
    settings: Settings,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    scale: Annotated[Path | None, typer.Option(help="A Perspective scale that was fitted for --model.")] = None,
) -> None:
    """Serve the moderation API, in our protocol, OpenAI's, and the one that Perspective had.

    Keys come from CONCEPTX_SERVICE_KEYS. SIGHUP loads the model, the policy and the scale again.
    """
    wakeups = SimpleQueue[str]()  # The one kind of queue that a signal's handler, or a finalizer, may safely put to.
    if hasattr(signal, "SIGHUP"):  # Before the slow imports, during which one would end the process. Windows has none.
        signal.signal(signal.SIGHUP, lambda *_: wakeups.put("reload"))
    from conceptx_hub.data.feedback import start_feedback
    from conceptx_hub.service.app import build_app
    from conceptx_hub.service.calls import Service
    from conceptx_hub.service.keys import KEYS_VARIABLE, keys_in_environment
    from conceptx_hub.service.loading import Loader
    from conceptx_hub.service.server import address_of, build_server, listen, tune_process

    if settings.public_url and not settings.public_url.startswith(("http://", "https://")):
        raise ConceptXError("--public-url must start with http:// or https://.")
    keys = keys_in_environment()
    with listen(host, port) as listener:
        if settings.feedback:
            start_feedback(settings.feedback)
        service = Service(Loader(scale=scale, **vars(chosen)), wakeups, settings, keys)
        server = build_server(build_app(service), settings.max_connections)
        if not keys and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            typer.echo(f"Warning: anyone who can reach this port is let in. Set {KEYS_VARIABLE}.", err=True)
        if settings.feedback and not keys:  # On any address, since a proxy or a web page can reach loopback.
            risk = "anyone who can reach this port can send feedback, and so teach the next model"
            typer.echo(f"Warning: {risk}. Set {KEYS_VARIABLE}.", err=True)
        tune_process(server)
        typer.echo(f"The moderation API is at {address_of(listener)} (Ctrl+C stops it).")
        server.run([listener])
