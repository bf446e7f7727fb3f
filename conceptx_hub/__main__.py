"""Run the command as `python -m conceptx_hub`."""

from conceptx_hub.cli.main import main

main()
