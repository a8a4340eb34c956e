"""protonkit serve"""

import gc
import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from protonkit.cli.flags import Name
from protonkit.host import server, stdio
from protonkit.host.background import running_jobs
from protonkit.host.call import save_root
from protonkit.host.current import Current
from protonkit.host.pipes import claim_standard_streams
from protonkit.plugin import Context, InvalidInput, Scope


def serve(
    context: Context,
    read_only: Annotated[bool, "Offer only the tools that read."] = False,
    account: Annotated[tuple[Name, ...], "Show only this account. Repeatable."] = (),
    folder: Annotated[tuple[Name, ...], "Show only this folder. Repeatable."] = (),
    save_dir: Annotated[Path | None, "Use only this folder inside the save folder."] = None,
    http: Annotated[bool, "Serve /mcp over HTTP, to holders of the secret http-token."] = False,
    host: Annotated[Name | None, "The address to listen on. Default: 127.0.0.1."] = None,
    port: Annotated[int | None, Field(ge=1, le=65535), "Default: 8765."] = None,
    allow_host: Annotated[tuple[Name, ...], "Another name that clients reach us by."] = (),
    allow_origin: Annotated[tuple[Name, ...], "A web page's origin that may call us."] = (),
) -> None:
    """Run the MCP server on standard input and output, or over HTTP.

    The flags only take away from what the config allows.
    """
    if not http and (host or port or allow_host or allow_origin):
        raise InvalidInput("These flags are for the HTTP server.", fix="Add --http.")
    context = replace(context, scope=Scope(read_only, account, folder, save_dir), serving=True)
    if save_dir:
        save_root(context)
    logging.getLogger("mcp").addHandler(logging.NullHandler())  # Its records quote requests.
    streams = None if http else claim_standard_streams()
    current = Current(context)
    mcp_server = server.build(current)
    gc.freeze()
    with server.bounded_exit(), running_jobs(current):
        if streams:
            stdio.serve(mcp_server, *streams)
        else:
            from protonkit.host.http import Listener

            listener = Listener(host or "127.0.0.1", port or 8765, allow_host, allow_origin)
            listener.serve(mcp_server, current.dispatcher().context)
