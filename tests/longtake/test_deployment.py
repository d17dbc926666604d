"""Ray, the Dagster UI, an object store, and installing outside the checkout."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import yaml

from infra.neo4j.launch import free_port
from tests.command import ask_json

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
QUESTION = "How many times did someone come in?"


@contextmanager
def serving(*command, env=None):
    process = subprocess.Popen(
        list(map(str, command)), env=os.environ | (env or {}), start_new_session=True
    )
    try:
        yield process
    finally:
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGKILL)
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        process.wait()


def eventually(attempt):
    for _ in range(240):
        with suppress(OSError):
            if result := attempt():
                return result
        time.sleep(0.5)
    pytest.fail("it never happened")


def observations(memory):
    return sorted(path.name for path in (memory / "record").glob("[sv]*/*/*.parquet"))


def test_a_local_ray_gives_the_inline_runs_record_byte_for_byte(demo, tmp_path):
    ask_json(tmp_path, "index", demo[0] / "staged", "--tz", "UTC", "--engine", "ray")
    assert observations(tmp_path) == observations(demo[0]) != []


def test_a_cluster_gives_it_too_even_when_a_worker_is_killed(demo, tmp_path):
    port = free_port()
    env = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(16),
    }
    start = [BIN / "ray", "start", "--head", "--block", f"--port={port}", "--num-cpus=2"]
    start += [
        "--include-dashboard=false",
        "--disable-usage-stats",
        "--object-store-memory=200000000",
    ]
    index = [BIN / "longtake", "index", demo[0] / "staged", "--tz", "UTC", "--memory", tmp_path]
    with serving(*start, env=env) as head:

        def named(prefix):
            family = psutil.Process(head.pid).children(recursive=True)
            with suppress(psutil.Error):
                return [
                    p
                    for p in family
                    if " ".join(p.cmdline()).startswith(prefix) or p.name() == prefix
                ]

        eventually(lambda: named("raylet"))
        run = subprocess.Popen([*index, "--ray-address", f"127.0.0.1:{port}"], env=os.environ | env)
        eventually(lambda: named("ray::Extractor.extract"))[0].kill()
        assert run.wait(300) == 0
    assert observations(tmp_path) == observations(demo[0])


def test_the_dagster_ui_shows_the_command_lines_runs_and_launches_its_own(demo, tmp_path):
    memory, port = shutil.copytree(demo[0], tmp_path / "memory"), free_port()

    def graphql(query):
        body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, headers)
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)["data"]

    def runs():
        found = graphql("{runsOrError {... on Runs {results {id jobName status}}}}")
        return {
            run["id"]: (run["jobName"], run["status"]) for run in found["runsOrError"]["results"]
        }

    with serving(BIN / "longtake", "dagster", "--port", port, "--memory", memory):
        assert {("index", "SUCCESS"), ("reasoner", "SUCCESS")} <= set(eventually(runs).values())
        query = "{assetNodes {assetKey {path} assetMaterializations(limit: 1) {tags {key}}}}"
        assets = eventually(lambda: graphql(query)["assetNodes"])
        assert len(assets) == 8
        assert all(
            {"key": "dagster/data_version"} in a["assetMaterializations"][0]["tags"] for a in assets
        )
        launched = graphql(
            'mutation {launchRun(executionParams: {selector: {repositoryLocationName: "longtake", '
            'repositoryName: "__repository__", jobName: "index"}}) '
            "{... on LaunchRunSuccess {run {id}}}}"
        )["launchRun"]["run"]["id"]
        eventually(lambda: runs()[launched][1] in ("SUCCESS", "FAILURE"))
        assert runs()[launched][1] == "SUCCESS"


def test_an_archive_in_an_object_store(demo, tmp_path):
    import boto3

    port = free_port()
    url, keys = f"http://127.0.0.1:{port}", {"aws_access_key_id": "a", "aws_secret_access_key": "b"}
    env = {name.upper(): value for name, value in keys.items()}
    env |= {"AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true"}
    with serving(BIN / "moto_server", "-H", "127.0.0.1", "-p", port):
        eventually(lambda: urllib.request.urlopen(url).read())
        client = boto3.client("s3", "us-east-1", endpoint_url=url, **keys)
        client.create_bucket(Bucket="archive")
        key = "recordings/2026-05-04/09/side [door]/00.00.mp4"
        client.upload_file(str(next((demo[0] / "staged").glob("door*"))), "archive", key)
        client.put_object(Bucket="archive", Key="recordings/", Body=b"")
        for indexed in (1, 0):
            assert (
                ask_json(tmp_path, "index", "s3://archive/recordings/", env=env)["indexed"]
                == indexed
            )
        first, _ = ask_json(tmp_path, "ask", QUESTION)["evidence"]
        assert (first["file"], first["camera"]) == (f"s3://archive/{key}", "side [door]")
        ask_json(
            tmp_path, "frame", first["file"], first["start_s"], "--out", tmp_path / "a.png", env=env
        )
        client.delete_object(Bucket="archive", Key=key)
        client.upload_file(
            str(next((demo[0] / "staged").glob("yard*"))), "archive", "recordings/b.mp4"
        )
        ask_json(tmp_path, "index", "s3://archive", env=env)
        assert ask_json(tmp_path, "ask", QUESTION, "--as-of", 1)["evidence"][0]["source"] == "gone"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_works_when_installed_outside_the_checkout(demo, tmp_path, origin):
    """The dependencies are borrowed from this environment; Longtake itself is not."""
    uv = [BIN / "uv", "--quiet", "--system-certs"]
    source = f"git+file://{ROOT}"
    if origin == "wheel":
        subprocess.run([*uv, "build", "--wheel", ROOT, "-o", tmp_path], check=True)
        source = next(tmp_path.glob("*.whl"))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = tmp_path / "env/bin/python"
    subprocess.run([*uv, "pip", "install", "--no-deps", "--python", python, source], check=True)
    site = next((tmp_path / "env/lib").glob("*/site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    options = {"command": [tmp_path / "env/bin/longtake"], "cwd": tmp_path}
    ask_json("memory", "index", next((demo[0] / "staged").glob("door*")), **options)
    assert ask_json("memory", "ask", QUESTION, **options)["value"] == 2


def test_the_compose_file_has_no_default_password_and_no_port_beyond_loopback():
    services = yaml.safe_load((ROOT / "infra/compose.yaml").read_text())["services"]
    assert services.keys() == {"neo4j", "qdrant", "ray", "dagster"}
    for service in services.values():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
        for name, value in service["environment"].items():
            if name.endswith(("AUTH", "PASSWORD", "KEY", "TOKEN")):
                assert ":?" in value
