"""The commands that start a server."""

import os
import re
import secrets
import socket
import sys
from contextlib import redirect_stdout, suppress
from ipaddress import ip_address
from typing import Annotated

from typer import Option

from longtake.cli.options import Call, writes
from longtake.cli.output import say
from memory_schema.errors import LongtakeError, UsageError
from memory_schema.folder import MemoryFolder
from orchestration import dagster_home


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise LongtakeError(
            f"Cannot listen on {host}:{port} ({cause}); choose another --port or --host."
        ) from None


@writes
def serve(
    call: Call,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8470,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name that browsers call it by.")
    ] = None,
    no_token: Annotated[
        bool, Option("--no-token", help="Let in every user of this machine.")
    ] = False,
    dagster_url: Annotated[
        str, Option(metavar="URL", help="Where `longtake dagster` is, for links to runs.")
    ] = "http://127.0.0.1:3000",
) -> None:
    """Serve the web page and the HTTP interface, and print the link.

    The link carries a new token each time, unless LONGTAKE_TOKEN gives one.
    """
    memory = call.memory()
    memory.newest_version()
    token = None if no_token else os.environ.get("LONGTAKE_TOKEN") or secrets.token_urlsafe(24)
    if token and not re.fullmatch(r"[\w.~-]{16,}", token, re.ASCII):
        raise UsageError("LONGTAKE_TOKEN must be 16 or more letters, digits, or any of . _ ~ -")
    if not dagster_url.startswith(("http://", "https://")):
        raise UsageError("--dagster-url must start with http:// or https://.")
    if any(not re.fullmatch(r"[\w.-]+|\[[\w:]+\]", name) for name in allow_host or []):
        raise UsageError("--allow-host takes a bare name, such as nvr.lan, with no port.")
    if no_token and (allow_host or host not in ("127.0.0.1", "localhost", "::1")):
        raise UsageError("--no-token is for loopback alone; drop it, or --host and --allow-host.")
    with _listen(host, port) as listening:
        address, port = listening.getsockname()[:2]
        own = socket.gethostname() if ip_address(address).is_unspecified else host
        names = [*(allow_host or []), f"[{own}]" if ":" in own else own]
        url = f"http://{names[0]}:{port}/" + (f"?token={token}" if token else "")
        if not ip_address(address).is_loopback:
            say("The token and the footage cross the network unencrypted.", error=True)

        import uvicorn

        from longtake.web.app import create_app

        app = create_app(memory, token, names, dagster_url.rstrip("/"))
        call.show({"url": url, "token": token}, lambda link: [f"Longtake: {link['url']}"])
        sys.stdout.flush()
        # The access log would hold the token and every question.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=3
        )
        with redirect_stdout(sys.stderr), suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listening])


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
    _listen(host, port).close()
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


COMMANDS = (serve, dagster)
