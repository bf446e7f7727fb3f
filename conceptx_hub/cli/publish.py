"""`conceptx publish`"""

from pathlib import Path
from typing import Annotated

import typer

from conceptx_hub.cli.options import SourceUrl
from conceptx_hub.files import atomic_folder
from conceptx_hub.hub.repos import DEFAULT_PREFIX, PARTS, Release, hub_licence
from conceptx_hub.source import Source


def publish(
    namespace: Annotated[str, typer.Option(help="Your user or organisation on the Hub.")],
    dry_run: Annotated[
        Path | None, typer.Option(help="Stage one folder a repo in this new folder, and upload nothing.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(help=f"Just these repos, repeated or with commas: {', '.join(PARTS)}.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="The pair: a folder, a Hub id or small. Default: the starter pair.")
    ] = None,
    private: Annotated[
        bool, typer.Option("--private", help="Make new repos private. The Space needs CONCEPTX_SPACE_TOKEN.")
    ] = False,
    hardware: Annotated[
        str | None, typer.Option(help="The Space's hardware; most kinds are billed. Default: ZeroGPU for a new Space.")
    ] = None,
    prefix: Annotated[str, typer.Option(help="What each repo's name starts with.")] = DEFAULT_PREFIX,
    license_id: Annotated[
        str | None, typer.Option("--license", help="The Hub's id for the licence of your own pair, such as mit.")
    ] = None,
    sst2: Annotated[str | None, typer.Option(help="A local copy of SST-2. Default: the Hub's.")] = None,
    civil_comments: Annotated[
        str | None, typer.Option(help="A local copy of Civil Comments. Default: the Hub's.")
    ] = None,
    source_url: SourceUrl = None,
) -> None:
    """Publish the models, the datasets and the Space to the Hugging Face Hub."""
    parts = [part.strip() for names in only for part in names.split(",")] if only else PARTS
    license_id = license_id and hub_licence(license_id)
    release = Release(namespace, prefix, parts, model, license_id, sst2, civil_comments, Source(source_url or None))

    from conceptx_hub.hub import publish as hub
    from conceptx_hub.hub.stage import stage

    flavour = hub.space_hardware(hardware)
    if dry_run is not None:
        with atomic_folder(dry_run) as draft:
            stage(release, draft)
        for repo in release.repos:
            print(f"staged     {dry_run / repo.name}")
    else:
        for outcome in hub.publish(release, private=private, hardware=flavour):
            state = "uploaded" if outcome.uploaded else "unchanged"
            print(f"{state:<10} {outcome.address}{' (private)' if outcome.private else ''}", flush=True)
    if not source_url:
        typer.echo("Visitors are not told where to get the package. Name its repository with --source-url.", err=True)
