"""`conceptx api`"""

import ipaddress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.options import ModelOptions
from conceptx_hub.errors import ConceptXError
from conceptx_hub.service.hangups import noting_hangups
from conceptx_hub.service.settings import Settings


@dataclass
class ServiceOptions:
    max_body: Annotated[int, typer.Option(min=1, help="Bytes in a request's body.")] = Settings.max_body
    max_batch: Annotated[int, typer.Option(min=1, help="Texts in a request.")] = Settings.max_batch
    max_queue: Annotated[int, typer.Option(min=1, help="Requests in hand; more get a 429.")] = Settings.max_queue
    max_connections: Annotated[int, typer.Option(min=1, help="Open connections; more close the longest idle.")] = (
        Settings.max_connections
    )
    public_url: Annotated[
        str | None, typer.Option(help="The address that clients use, if a proxy changes it. For discovery.")
    ] = None
    access_log: Annotated[bool, typer.Option("--access-log", help="Log each request's route, status and time.")] = False
    drop_unsupported: Annotated[
        bool, typer.Option("--drop-unsupported", help="Leave out Perspective attributes that it lacks, and say so.")
    ] = False
    feedback: Annotated[
        Path | None, typer.Option(help="Append clients' verdicts, with their texts, to this .jsonl file for `learn`.")
    ] = None
    max_feedback: Annotated[int, typer.Option(min=1, help="Bytes in that file; more get a 507.")] = (
        Settings.max_feedback
    )


def api(
    chosen: ModelOptions,
    options: ServiceOptions,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    scale: Annotated[Path | None, typer.Option(help="A Perspective scale that was fitted for --model.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Batches scored at once. Default: one a core.")] = None,
) -> None:
    """Serve the moderation API: ours, Perspective's and OpenAI's.

    Keys come from CONCEPTX_SERVICE_KEYS. SIGHUP loads the model, the policy and the scale again.
    """
    with noting_hangups() as wakeups:  # Before the slow imports, during which one would end the process.
        from joblib import cpu_count

        from conceptx_hub.data.feedback import start_feedback
        from conceptx_hub.service.app import build_app
        from conceptx_hub.service.keys import KEYS_VARIABLE, Keys
        from conceptx_hub.service.loading import Loader
        from conceptx_hub.service.server import address_of, build_server, listen, tune_process

        if options.public_url and not options.public_url.startswith(("http://", "https://")):
            raise ConceptXError("--public-url must start with http:// or https://.")
        keys, settings = Keys.from_environment(), Settings(workers or cpu_count(), **vars(options))
        with listen(host, port) as listener:
            if settings.feedback:
                start_feedback(settings.feedback)
            server = build_server(build_app(Loader(scale=scale, **vars(chosen)), wakeups, settings, keys), settings)
            if not keys and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
                typer.echo(f"Warning: anyone who can reach this port is let in. Set {KEYS_VARIABLE}.", err=True)
            if settings.feedback and not keys:  # On any address, since a proxy or a web page can reach loopback.
                risk = "anyone who can reach this port can send feedback, and so teach the next model"
                typer.echo(f"Warning: {risk}. Set {KEYS_VARIABLE}.", err=True)
            tune_process(server)
            typer.echo(f"The moderation API is at {address_of(listener)} (Ctrl+C stops it).")
            server.run([listener])
