"""Downloads, from a server on the loopback interface."""

import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from helpers import CLIP

from ctcdecode_cli import models
from ctcdecode_cli.corpora import librispeech
from ctcdecode_cli.files import download

CHAPTER = "LibriSpeech/dev-clean/1/2"
FILES = {f"{CHAPTER}/1-2-0.flac": CLIP.read_bytes(), f"{CHAPTER}/1-2.trans.txt": b"1-2-0 HE\n"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        first = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.resumes else 0
        server.starts.append(first)
        if server.mishaps:
            status = server.mishaps.pop(0)
            return self.send_error(status) if status else self.rfile.read()  # silent till it leaves
        self.send_response(206 if first else 200)
        self.send_header("Content-Length", len(server.data) - first)
        self.end_headers()
        self.wfile.write(server.data[first : server.stop])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.starts, server.stop, server.resumes = [], None, True
    server.mishaps = []
    monkeypatch.setattr(download, "PAUSE_SECONDS", 0)
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("CTCDECODE_CACHE", str(tmp_path))
    monkeypatch.setattr(librispeech, "URL", url)
    monkeypatch.setattr(models, "PUBLISHED_URL", url)

    def offer(files):
        with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w:gz") as tar:
            for name, data in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
        server.data = archive.getvalue()
        checksum = hashlib.sha256(server.data).hexdigest()
        monkeypatch.setitem(librispeech.SPLITS, "dev-clean", (1, checksum))

    server.offer = offer
    offer(FILES)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_missing_split_is_fetched_once(run, server):
    assert run("decode", "--index", 0).stdout.startswith("1-2-0")
    run("download", "dev-clean")
    assert server.starts == [0]
    assert not list(Path("LibriSpeech").glob("*.tar.gz"))


@pytest.mark.parametrize("resumes", [True, False])
def test_a_download_cut_short_goes_on(run, refused, server, resumes):
    server.stop, server.resumes = 1000, resumes
    assert "cut short" in refused("download", "dev-clean")
    assert not Path("LibriSpeech/dev-clean").exists()
    server.stop = None
    run("download", "dev-clean")
    assert server.starts[-1] == 1000 * resumes
    assert all(Path(name).read_bytes() == data for name, data in FILES.items())


def test_a_wrong_checksum_leaves_nothing(refused, server):
    server.data = server.data[::-1]
    assert "checksum" in refused("download", "dev-clean")
    assert not [path for path in Path("LibriSpeech").iterdir() if path.suffix != ".lock"]


def test_an_archive_cannot_write_outside_its_folder(refused, server):
    server.offer({**FILES, "LibriSpeech/dev-clean/../../escaped": b"x"})
    assert "corrupt" in refused("download", "dev-clean")
    assert not list(Path().rglob("escaped")) and not Path("LibriSpeech/dev-clean").exists()


def test_no_network(refused, server):
    server.shutdown()
    server.server_close()
    message = refused("eval", "dev-clean")
    assert "--root" in message and "demo" in message


def test_the_published_model(run, refused, server, published):
    server.data = b"<html>moved</html>"
    assert "did not send a checkpoint" in refused("download", "lstm-p3")
    server.data = published[1].read_bytes()
    assert "model: lstm-p3" in run("decode", CLIP, "--model", "lstm-p3").stdout


def test_a_busy_or_slow_server_is_tried_again(run, server, monkeypatch):
    pauses = []
    monkeypatch.setattr(download, "_FIRST_SECONDS", 0.2)
    monkeypatch.setattr(download, "PAUSE_SECONDS", 1)
    monkeypatch.setattr(download, "sleep", pauses.append)
    server.mishaps = [None, 503, 429]
    run("download", "dev-clean")
    assert pauses == [2, 4, 8] and Path(CHAPTER).is_dir()


@pytest.mark.parametrize("status, requests", [(404, 1), (503, 5)])
def test_a_server_that_keeps_failing_is_given_up(refused, server, status, requests):
    server.mishaps = [status] * 9
    assert str(status) in refused("download", "dev-clean")
    assert len(server.starts) == requests


@pytest.mark.parametrize("place", ["dev-clean.tar.gz", "LibriSpeech/dev-clean.tar.gz"])
def test_a_users_own_archive_is_checked_used_and_kept(run, refused, server, place):
    Path("LibriSpeech").mkdir()
    Path(place).write_bytes(server.data + b"\0")
    assert "wrong checksum" in refused("download", "dev-clean")
    assert Path(place).exists() and not Path(CHAPTER).exists()
    Path(place).write_bytes(server.data)
    run("download", "dev-clean")
    assert Path(CHAPTER).is_dir() and Path(place).read_bytes() == server.data
    assert server.starts == []
