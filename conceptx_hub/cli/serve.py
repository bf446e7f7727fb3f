"""`conceptx serve`"""

from typing import Annotated

import typer

from conceptx_hub.cli.options import ModelOptions, SourceUrl
from conceptx_hub.source import Source


def serve(
    chosen: ModelOptions,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, envvar="GRADIO_SERVER_PORT", help="Default: the first free one from 7860."),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    root_path: Annotated[
        str | None,
        typer.Option(envvar="GRADIO_ROOT_PATH", help="The path at which a reverse proxy shows the page, as /conceptx."),
    ] = None,
    llm: Annotated[str | None, typer.Option(help="A Hub id or folder. Default: SmolLM2, sized to the device.")] = None,
    source_url: SourceUrl = None,
) -> None:
    """Serve the web page and its API."""
    from conceptx_hub.service.server import listen
    from conceptx_hub.toxicity.policy import chosen_policy

    # Now, and not after the models have loaded.
    source = Source(source_url or None)
    listen(host, port or 0).close()
    chosen_policy(chosen.policy, chosen.threshold)
    typer.echo("Loading the models. The first run also downloads them.", err=True)
    from conceptx_hub.app.engine import Engine

    engine = Engine.load(llm=llm, **vars(chosen))
    from conceptx_hub.app.page import build_page, launch

    page = build_page(engine, source)
    address = f"[{host}]" if ":" in host else host
    launch(page, server_name=address, server_port=port, root_path=root_path, quiet=True, prevent_thread_lock=True)
    typer.echo(f"ConceptX Hub is at {page.local_url} (Ctrl+C stops it).")
    page.block_thread()
