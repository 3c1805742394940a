"""Downloads that resume, are checked, and appear only when whole."""

import http.client
import ssl
import urllib.error
import urllib.request
from pathlib import Path
from time import sleep

from filelock import FileLock
from tqdm import tqdm

from ..errors import InputError, first_line
from .paths import content_digest

PAUSE_SECONDS = 0.5  # doubled for each attempt in a row that brings nothing new
_FIRST_SECONDS, _LATER_SECONDS = 4, 30  # timeouts; the first is short, to fail fast when offline
_ATTEMPTS = 5  # in a row that bring nothing new, once the server has answered
_NETWORK_ERRORS = (
    urllib.error.URLError, http.client.HTTPException, ssl.SSLError, TimeoutError, ConnectionError
)  # fmt: skip


def download(url: str, target: Path, sha256: str | None, remedy: str) -> None:
    """Fetch `url` unless `target` exists. `remedy` says what to do when there is no network."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.part")
    with FileLock(f"{target}.lock"):
        if target.exists():
            return
        _fetch_whole(url, partial, remedy)
        if sha256 and content_digest(partial) != sha256:
            partial.unlink()
            raise InputError(f"{url} arrived with the wrong checksum; run the command again")
        partial.replace(target)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _fetch_whole(url: str, partial: Path, remedy: str) -> None:
    furthest, idle, timeout = _size(partial), 0, _FIRST_SECONDS
    while True:
        try:
            return _fetch_rest(url, partial, timeout)
        except _NETWORK_ERRORS as error:
            idle = 0 if _size(partial) > furthest else idle + 1
            furthest = max(furthest, _size(partial))
            if idle == _ATTEMPTS and furthest:
                raise InputError(
                    f"the download of {url} was cut short; run the command again to resume it"
                ) from None
            if idle == _ATTEMPTS or _is_final(error, is_retry=timeout > _FIRST_SECONDS):
                raise InputError(f"cannot download {url} ({first_line(error)}); {remedy}") from None
        timeout = _LATER_SECONDS
        sleep(PAUSE_SECONDS * 2**idle)


def _is_final(error: Exception, is_retry: bool) -> bool:
    """A refusal is final, as is failing to connect at the first try. A busy server is not."""
    if isinstance(error, urllib.error.HTTPError):
        return error.code < 500 and error.code not in (408, 429)
    return isinstance(error, urllib.error.URLError) and not is_retry


def _fetch_rest(url: str, partial: Path, timeout: float) -> None:
    have = _size(partial)
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        response = urllib.request.urlopen(request, timeout=timeout)
    except urllib.error.HTTPError as error:
        if have and error.code == http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # there is no more
        raise
    if response.status != http.HTTPStatus.PARTIAL_CONTENT:
        have = 0
    total = None if response.length is None else have + response.length
    bar = tqdm(
        desc=partial.stem, total=total, initial=have, unit="B", unit_scale=True, disable=None
    )
    with response, bar, partial.open("ab" if have else "wb") as file:
        while block := response.read1(1 << 20):
            bar.update(file.write(block))
    if total is not None and _size(partial) < total:
        raise ConnectionError("the connection closed early")
