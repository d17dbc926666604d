"""Ray, the Dagster UI, an object store, and installing outside the checkout."""

import json
import os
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
from infra.ray.launch import ray_cluster
from memory_builder.registry import PIPELINE
from testkit import clips
from testkit.browser import TOKEN
from testkit.command import ask_json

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


def test_a_cluster_shares_a_long_file_and_gives_that_record_though_a_node_dies(demo, tmp_path):
    door = list(clips.frames_of(next((demo[0] / "staged").glob("door*")), 0, 10))
    # One passage lies across the first seam, and one in the last piece.
    starts_s = (295, 800)
    shown = {float(at_s): door[0] for at_s in range(0, 900, 2)}
    shown |= {start_s + at / 10: rgb for start_s in starts_s for at, rgb in enumerate(door)}
    times_s, pictures = zip(*sorted(shown.items()), strict=True)
    path = clips.write(tmp_path / "door.mp4", pictures, times_s=times_s)
    alone, shared = tmp_path / "alone", tmp_path / "shared"
    ask_json(alone, "index", path)
    people = ask_json(alone, "entities", "--label", "person")
    stays_s = [(s["start_s"], s["end_s"]) for each in people for s in each["sightings"]]
    assert stays_s == [pytest.approx((at_s + 2, at_s + 8), abs=1.5) for at_s in starts_s]

    with ray_cluster(2) as cluster:
        index = [BIN / "longtake", "index", path, "--memory", shared]
        with subprocess.Popen(index, env=os.environ | cluster.env) as run:
            busy = eventually(
                lambda: [n for n in cluster.workers if n.running("ray::Extractor.ext")]
            )
            busy[0].kill()
            assert run.wait(300) == 0
    assert observations(shared) == observations(alone)


def test_the_dagster_ui_shows_the_command_lines_runs_and_launches_its_own(demo, tmp_path):
    memory, port = shutil.copytree(demo[0], tmp_path / "memory"), free_port()

    def graphql(query):
        body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        headers["Authorization"] = f"Bearer {TOKEN}"
        request = urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, headers)
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)["data"]

    def runs():
        found = graphql("{runsOrError {... on Runs {results {id jobName status}}}}")
        return {
            run["id"]: (run["jobName"], run["status"]) for run in found["runsOrError"]["results"]
        }

    command = BIN / "longtake", "dagster", "--port", port, "--memory", memory
    with serving(*command, env={"LONGTAKE_TOKEN": TOKEN}):
        assert {("index", "SUCCESS"), ("reasoner", "SUCCESS")} <= set(eventually(runs).values())
        query = "{assetNodes {assetKey {path} assetMaterializations(limit: 1) {tags {key}}}}"
        assets = eventually(lambda: graphql(query)["assetNodes"])
        assert {asset["assetKey"]["path"][0] for asset in assets} == set(PIPELINE.assets)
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
        other = clips.write(tmp_path / "b.mp4", clips.room(1))
        client.upload_file(str(other), "archive", "recordings/b.mp4")
        ask_json(tmp_path, "index", "s3://archive", env=env)
        assert ask_json(tmp_path, "ask", QUESTION, "--as-of", 1)["evidence"][0]["source"] == "gone"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_works_when_installed_outside_the_checkout(tmp_path, origin):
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
    ask_json("memory", "index", clips.write(tmp_path / "room.mp4", clips.room(1)), **options)
    assert ask_json("memory", "ask", "Was anyone there?", **options)["value"] is False


def test_the_compose_file_has_no_default_password_and_no_port_beyond_loopback():
    services = yaml.safe_load((ROOT / "infra/compose.yaml").read_text())["services"]
    assert services.keys() == {"neo4j", "qdrant", "ray", "dagster"}
    assert "LONGTAKE_TOKEN" in services["dagster"]["environment"]
    for service in services.values():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
        for name, value in service["environment"].items():
            if name.endswith(("AUTH", "PASSWORD", "KEY", "TOKEN")):
                assert ":?" in value


def test_every_kuberay_node_has_the_archive_and_the_token_and_only_the_head_the_memory():
    spec = yaml.safe_load((ROOT / "infra/ray/kuberay.yaml").read_text())["spec"]
    for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"]):
        pod = group["template"]["spec"]
        [node] = pod["containers"]
        mounts = {each["name"] for each in node["volumeMounts"]}
        assert mounts == {each["name"] for each in pod["volumes"]} >= {"archive"}
        assert ("memory" in mounts) == (group is spec["headGroupSpec"])
        assert any(e["name"] == "RAY_AUTH_TOKEN" and "valueFrom" in e for e in node["env"])
