"""Uploads, against a stand-in for the Hub on loopback."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import evaluate
import pytest
from huggingface_hub import RepoCard

import peck_hf
from peck_hf.cli.main import main


class StandIn(BaseHTTPRequestHandler):
    """Keeps each repository's visibility and files in `server.repos`, by its type and name."""

    def do_GET(self):
        kind, name = re.match(r"/api/(\w+)s/([^?]+)", self.path).groups()
        repo = self.server.repos[kind, name]
        self.answer(
            {"id": name, "private": repo["private"], "siblings": [{"rfilename": each} for each in repo["files"]]}
        )

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
            is_private = asked.get("private", asked.get("visibility") == "private")
            self.server.repos.setdefault((kind, name), {"private": is_private, "files": {}})
            self.answer({"url": f"{self.server.url}/{'' if kind == 'model' else kind + 's/'}{name}"})
        elif "/preupload/" in self.path:
            plain = {"uploadMode": "regular", "shouldIgnore": False}
            self.answer({"files": [{"path": each["path"], **plain} for each in json.loads(body)["files"]]})
        elif found := re.match(r"/api/(\w+)s/(.+)/commit/", self.path):
            files = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"]
            self.server.repos[found.groups()]["files"] |= {
                one["path"]: base64.b64decode(one["content"]) for one in files
            }
            self.answer({"commitUrl": f"{self.server.url}/{found[2]}/commit/0", "commitOid": "0" * 40})
        else:
            self.answer({})

    def answer(self, value):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


@pytest.fixture
def repos(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.repos, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", server.url)
        monkeypatch.setenv("HF_TOKEN", "stand-in")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.repos
        server.shutdown()


def test_an_export_is_uploaded_whole_and_privately_without_the_users_files(bases, repos, tmp_path):
    export = ["export", "judge", str(tmp_path), f"--model={bases['nli']}"]
    assert main(export) == 0
    written = {path.name: path.read_bytes() for path in tmp_path.glob("[!.]*")}
    (tmp_path / "notes.txt").write_text("mine")
    assert main([*export, "--push=me/judge"]) == 0
    assert repos == {("model", "me/judge"): {"private": True, "files": written}}


def test_a_public_repository_gets_nothing_unless_that_is_asked_for(silver, repos, capsys):
    repos["dataset", "me/silver"] = {"private": False, "files": {}}
    assert main(["push", silver, "me/silver"]) == 2
    assert "--public" in capsys.readouterr().err
    assert not repos["dataset", "me/silver"]["files"]
    assert main(["push", silver, "me/silver", "--public"]) == 0
    assert any(name.startswith("profiles/") for name in repos["dataset", "me/silver"]["files"])


def test_a_run_is_uploaded_without_its_checkpoints_or_local_paths(bases, commands, repos, tmp_path):
    assert main([*commands["linker"], f"--output_dir={tmp_path}", "--save_steps=2"]) == 0
    (tmp_path / "private.json").write_text("{}")
    assert peck_hf.push_to_hub(tmp_path, "me/linker").endswith("/me/linker")
    files = {"README.md", "adapter_config.json", "adapter_model.safetensors", "config.json"}
    assert set(repos["model", "me/linker"]["files"]) == files
    assert (
        main(
            [
                "export",
                "linker",
                f"{tmp_path}/merged",
                f"--model={tmp_path}",
                f"--judge={bases['nli']}",
                "--push=me/linker",
            ]
        )
        == 2
    )
    assert set(repos["model", "me/linker"]["files"]) == files, "the adapter would shadow a merged model"


def test_another_folder_is_not_uploaded(repos, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(peck_hf.InputError, match="holds no finished"):
        peck_hf.push_to_hub(tmp_path, "me/mine")
    assert not repos


def test_an_exported_metric_loads_and_is_uploaded_as_a_space(repos, tmp_path):
    assert main(["export", "dist_n", str(tmp_path / "out"), "--push=me/variety"]) == 0
    assert "variety.py" in repos["space", "me/variety"]["files"]
    assert evaluate.load(str(tmp_path / "out")).compute(predictions=["a b a b"])["dist_1"] == 0.5
    assert RepoCard(repos["space", "me/variety"]["files"]["README.md"].decode()).data.to_dict()["sdk"] == "static"
