"""`peck data fetch`, against a server on the loopback address."""

import hashlib
import shutil
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from peck_hf.cli.main import main
from peck_hf.data.archives import ARCHIVES, Archive


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Serve a small archive as `personachat`, and return its path."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Path("source/set").mkdir(parents=True)
    Path("source/set/train.txt").write_text("1 hi\thello")
    path = Path(shutil.make_archive("set", "gztar", "source"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}/{path.name}"
        monkeypatch.setitem(ARCHIVES, "personachat", Archive(url, hashlib.sha256(path.read_bytes()).hexdigest()))
        yield path
        server.shutdown()


def files(folder):
    return {path.as_posix(): path.read_text() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def test_an_archive_is_downloaded_and_unpacked(served):
    assert main(["data", "fetch", "PersonaChat"]) == 0
    assert files("data") == {"data/personachat/set/train.txt": "1 hi\thello"}


@pytest.mark.parametrize(
    ("damage", "cause"), [(lambda path: path.write_text("<html>"), "SHA-256"), (Path.unlink, "cannot download")]
)
def test_a_failed_download_leaves_the_earlier_copy(served, capsys, damage, cause):
    assert main(["data", "fetch", "personachat", "--output", "out"]) == 0
    before = files("out")
    damage(served)
    assert main(["data", "fetch", "personachat", "--output", "out"]) == 2
    assert cause in capsys.readouterr().err
    assert files("out") == before


def test_a_folder_of_other_files_is_refused(served, capsys):
    assert main(["data", "fetch", "personachat", "--output", "source"]) == 2
    assert "not empty" in capsys.readouterr().err


def test_a_set_that_needs_a_browser_says_how_and_takes_the_saved_file(served, capsys):
    assert main(["data", "fetch", "anion"]) == 2
    assert ARCHIVES["anion"].url in capsys.readouterr().err
    saved = shutil.make_archive("saved", "zip", "source")
    assert main(["data", "fetch", "dnli", "--input", saved]) == 2
    assert main(["data", "fetch", "anion", "--input", saved]) == 0
    assert files("data") == {"data/anion/set/train.txt": "1 hi\thello"}


def test_nothing_is_unpacked_outside_the_folder(served, capsys):
    with tarfile.open("odd.tar", "w") as archive:
        archive.add("source/set/train.txt", "../../stray.txt")
    assert main(["data", "fetch", "anion", "--input", "odd.tar"]) == 2
    assert "cannot unpack" in capsys.readouterr().err
    assert files("data") == {}
