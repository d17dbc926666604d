"""The commands that start a server."""

import os
import socket
import sys
from typing import Annotated

from typer import Option

from longtake.cli.correcting import zone
from longtake.cli.options import Call, writes
from memory_schema.errors import LongtakeError
from memory_schema.folder import MemoryFolder
from orchestration import dagster_home


@writes
def dagster(
    call: Call,
    port: Annotated[int, Option(min=1, max=65535)] = 3000,
    host: Annotated[str, Option(help="The UI has no login, so keep this private.")] = "127.0.0.1",
) -> None:
    """Serve the Dagster UI, with this memory's runs, assets and checks, on loopback."""
    folder = MemoryFolder(call.memory().path)
    folder.create()
    home = dagster_home.prepare(folder)
    try:
        socket.create_server((host, port)).close()
    except OSError:
        raise LongtakeError(f"Cannot listen on {host}:{port}; choose another --port.") from None
    call.show({"url": f"http://{host}:{port}"}, lambda link: [f"Dagster: {link['url']}"])
    sys.stdout.flush()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    command = [
        sys.executable,
        "-P",
        "-m",
        "dagster_webserver",
        "--host",
        host,
        "--port",
        str(port),
    ]
    command += ["--workspace", str(home / "workspace.yaml"), "--log-level", "warning"]
    places = {"DAGSTER_HOME": str(home), "LONGTAKE_MEMORY": str(folder.path)}
    os.execve(sys.executable, command, os.environ | places)


COMMANDS = (zone, dagster)
