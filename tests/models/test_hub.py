"""Fetching from the Hub, which a server on this machine stands in for."""

import hashlib
import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
import safetensors.torch
import torch
from tiny_models import LETTERS, favour, save_tiny_model

from ctcdecode_cli import InputError, read_vocabulary
from ctcdecode_cli.models import language_model_folder, load_model
from ctcdecode_cli.models.hub import fetch_decoder

transformers = pytest.importorskip("transformers")
huggingface_hub = pytest.importorskip("huggingface_hub")


def sha(text):
    return hashlib.sha1(text if isinstance(text, bytes) else text.encode()).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """Serves org/name. Each revision is a folder of that name below `revisions`."""

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(path)
        _, action, revision, *name = path.removeprefix("/api/models").split("/")[2:] + [""] * 2
        branches = self.server.branches | {sha(f.name): f.name for f in Path("revisions").iterdir()}
        folder = Path("revisions", branches.get(revision or "main", revision))
        files = {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*.*")}
        headers, body = {"X-Repo-Commit": sha(folder.name)}, None
        if not files:
            headers = {"X-Error-Code": "RevisionNotFound"}
        elif action == "resolve":
            body = files.get("/".join(filter(None, name)))
        elif action == "tree" and not any(name):
            rows = [
                {"type": "file", "path": file, "size": len(data), "oid": sha(data)}
                for file, data in files.items()
            ]
            body = json.dumps(rows).encode()
        elif action != "tree":
            siblings = [{"rfilename": file} for file in files]
            about = {"id": "org/name", "sha": sha(folder.name), "siblings": siblings}
            body = json.dumps(about).encode()
        self.send_response(404 if body is None else 200)
        if body is None:
            body = b""
            headers.setdefault("X-Error-Code", "EntryNotFound")
            headers = {} if self.server.is_mirror else headers
        for key, value in {**headers, "ETag": sha(body), "Content-Length": len(body)}.items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.branches, server.is_mirror = [], {"main": "v1"}, False
    url = f"http://127.0.0.1:{server.server_port}"
    settings = {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(huggingface_hub.constants, name, value)
    monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", url)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    look_up = socket.getaddrinfo

    def only_this_server(host, port, *more, **options):
        assert (host, port) == server.server_address
        return look_up(host, port, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_this_server)
    huggingface_hub.close_session()
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
    huggingface_hub.close_session()


def winner(model):
    return model.vocabulary.tokens[model.emit([np.ones(800, "f4")])[0].scores[0].argmax()]


def add_language_model(folder):
    Path(folder, "alphabet.json").write_text('{"labels": ["", " ", "a", "⁇"], "is_bpe": false}')
    Path(folder, "language_model").mkdir()
    for name in ("attrs.json", "unigrams.txt", "lm.arpa"):
        Path(folder, "language_model", name).write_text("{}")


def test_revisions_and_updates(hub):
    for revision, column in (("v1", 2), ("v2", 3)):
        folder = f"revisions/{revision}"
        favour(save_tiny_model(folder), column).save_pretrained(folder)
    first, second = load_model("hf:org/name"), load_model("hf:org/name@v2")
    assert (winner(first), winner(second)) == ("a", "b")
    hub.branches["main"] = "v2"
    assert load_model("hf:org/name").identity == first.identity != second.identity
    huggingface_hub.snapshot_download("org/name")
    assert load_model("hf:org/name").identity == second.identity
    with pytest.raises(InputError, match="cannot fetch org/name@v3"):
        load_model("hf:org/name@v3")


def test_a_mirror_that_answers_with_a_bare_404(hub):
    hub.is_mirror = True
    favour(save_tiny_model("revisions/v1"), 2).save_pretrained("revisions/v1")
    assert winner(load_model("hf:org/name")) == "a"
    with pytest.raises(InputError, match=r"org/name@v3 has no config\.json"):
        load_model("hf:org/name@v3")


def test_a_cached_model_needs_no_network(hub):
    torch.save(save_tiny_model("revisions/v1").state_dict(), "revisions/v1/pytorch_model.bin")
    Path("revisions/v1/model.safetensors").unlink()
    load_model("hf:org/name")
    hub.requests.clear()
    load_model("hf:org/name")
    assert language_model_folder("hf:org/name") is None
    assert not any("conversion" in thread.name for thread in threading.enumerate())
    assert hub.requests == []


def test_a_half_cached_tokenizer_is_completed(hub):
    names = {"pad_token": "*", "word_delimiter_token": "+"}
    save_tiny_model("revisions/v1", {"a": 0, "+": 1, "*": 2}, names)
    huggingface_hub.snapshot_download("org/name", ignore_patterns=["*token*"])
    vocabulary = load_model("hf:org/name").vocabulary
    assert (vocabulary.blank, vocabulary.boundary) == (2, 1)


def test_the_language_model_is_fetched_only_when_asked_for(hub):
    save_tiny_model("revisions/v1")
    add_language_model("revisions/v1")
    load_model("hf:org/name")
    assert not any("language_model" in path for path in hub.requests)
    folder = language_model_folder("hf:org/name")
    assert len(list(folder.iterdir())) == 3
    hub.requests.clear()
    assert language_model_folder("hf:org/name") == folder and hub.requests == []
    assert language_model_folder("revisions/v1") == Path("revisions/v1/language_model")
    assert language_model_folder("lstm") is None


def test_a_decoder_is_fetched_without_its_model(hub):
    Path("revisions/v2").mkdir(parents=True)
    Path("revisions/v2/model.safetensors").write_text("weights")
    add_language_model("revisions/v2")
    folder = fetch_decoder("org/name", "v2", "elsewhere")
    assert folder.resolve().is_relative_to(Path("elsewhere").resolve())
    assert sorted(file.name for file in folder.iterdir()) == ["alphabet.json", "language_model"]
    assert (folder / "language_model/lm.arpa").is_file()
    assert read_vocabulary(folder).text([2, 3, 1, 2]) == "a a"
    hub.requests.clear()
    assert fetch_decoder("org/name", "v2", "elsewhere") == folder and hub.requests == []


def test_fetching_imports_no_torch(hub, monkeypatch):
    Path("revisions/v1").mkdir(parents=True)
    add_language_model("revisions/v1")
    monkeypatch.setenv("HF_ENDPOINT", huggingface_hub.constants.ENDPOINT)
    monkeypatch.setenv("HF_HOME", "home")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    code = "from ctcdecode_cli.models.hub import fetch_decoder as f; f('org/name', None, 'c')"
    code += "; import sys; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
    assert any(path.endswith("lm.arpa") for path in hub.requests)


def test_an_adapter_for_each_language(hub):
    french = {**LETTERS, "é": 5}
    settings = {"adapter_attn_dim": 4, "do_stable_layer_norm": True}
    other = favour(save_tiny_model("other", french, **settings), 5)
    vocab = {"eng": LETTERS, "fra": french, "deu": LETTERS}
    english = save_tiny_model("revisions/v1", vocab, {"target_lang": "eng"}, **settings)
    favour(english, 2).save_pretrained("revisions/v1")
    safetensors.torch.save_file(other._get_adapters(), "revisions/v1/adapter.fra.safetensors")
    default, chosen = load_model("hf:org/name"), load_model("hf:org/name", language="fr")
    assert (winner(default), winner(chosen)) == ("a", "é")
    assert (default.adapter, chosen.adapter) == ("eng", "fra")
    assert default.identity != chosen.identity
    hub.requests.clear()
    assert winner(load_model("hf:org/name", language="fra")) == "é" and hub.requests == []
    assert read_vocabulary("revisions/v1", language="fr-CA").tokens == tuple(french)
    for language, cause in (("de", "no adapter.deu"), ("sw", "eng")):
        with pytest.raises(InputError, match=cause):
            load_model("hf:org/name", language=language)
