import json
import signal
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from insulator_inspect.cli.main import main
from insulator_inspect.report.app import Desk, create_app

REJECT = {"action": "reject"}


@pytest.fixture
def client(review):
    return create_app(Desk(review.store)).test_client()


def state(client, asset="gap"):
    return client.get(f"/api/strings/{asset}").json["state"]


def test_a_poll_returns_only_what_changed(line, client):
    version = client.get("/api/strings").json["version"]
    assert client.get(f"/api/strings?since={version}").json["strings"] == []
    line.string("new", "broken")
    line.string("chip", status="retracted")
    news = client.get(f"/api/strings?since={version}").json
    assert ([string["id"] for string in news["strings"]], news["gone"]) == (["new"], ["chip"])


def test_a_verdict_on_a_picture_that_has_since_changed_is_refused(line, client):
    shown = client.get("/api/strings/gap").json["shown"]
    line.string("gap", "missing_disc", "broken")
    assert client.post("/api/strings/gap", json=REJECT | {"shown": shown}).status_code == 409
    assert state(client) == "unreviewed"


@pytest.mark.parametrize(
    "request_",
    [
        {"json": REJECT, "headers": {"Origin": "https://other.example"}},
        {"json": REJECT, "headers": {"Origin": "http://localhost:8000"}},
        {"json": REJECT, "headers": {"Origin": "null"}},
        {"data": json.dumps(REJECT), "content_type": "text/plain"},
        {"json": REJECT, "headers": {"Host": "other.example", "Origin": "http://other.example"}},
    ],
)
def test_another_site_cannot_post_decisions(client, request_):
    assert client.post("/api/strings/gap", **request_).status_code == 403
    assert state(client) == "unreviewed"


@pytest.mark.parametrize("body", [[], {"action": "regrade"}, {"action": "comment", "text": 5}])
def test_a_malformed_decision_is_refused(client, body):
    assert client.post("/api/strings/gap", json=body).status_code == 400


def test_only_pictures_inside_the_folder_are_served(line, client, tmp_path):
    (tmp_path / "private.jpg").write_bytes(b"private")
    (line.folder / "link.jpg").symlink_to(tmp_path / "private.jpg")
    names = ["../private.jpg", "%2e%2e/private.jpg", f"{tmp_path}/private.jpg", "link.jpg", "inspection.sqlite", "%00"]
    for address in [*(f"/pictures/{name}" for name in names), "/export/inspection.sqlite", "/leaflet/../__init__.py"]:
        assert client.get(address, follow_redirects=True).status_code == 404
    assert client.get(f"/pictures/{client.get('/api/strings/gap').json['crop']}").mimetype == "image/jpeg"


def test_with_a_key_only_its_holder_is_let_in(review):
    client = create_app(Desk(review.store), key="open sesame").test_client()
    assert client.get("/api/strings").status_code == client.get("/?key=guess").status_code == 403
    assert client.get("/?key=open sesame").status_code == client.get("/api/strings").status_code == 200


def test_a_download_has_the_latest_decisions(client):
    assert b"missing disc" in client.get("/export/findings.csv").data
    client.post("/api/strings/gap", json=REJECT)
    assert b"missing disc" not in client.get("/export/findings.csv").data


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_serves_on_loopback_and_leaves_current_exports(line, stop):
    command = [sys.executable, "-m", "insulator_inspect", "review", line.folder, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[2]
            assert address.startswith("http://127.0.0.1:")
            post = Request(
                f"{address}api/strings/gap", json.dumps(REJECT).encode(), {"Content-Type": "application/json"}
            )
            build_opener(ProxyHandler({})).open(post).close()
        finally:
            server.send_signal(stop)
    assert server.returncode == 0
    features = json.loads((line.folder / "findings.geojson").read_bytes())["features"]
    assert [feature["id"] for feature in features] == ["chip", "lost"]


def test_a_busy_port_is_named(line, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["review", str(line.folder), "--port", str(taken.getsockname()[1])]) == 1
    assert "try --port 0" in capsys.readouterr().err
