"""Downloads that resume, are checked, and appear only when whole."""

import http.client
import urllib.error
import urllib.request
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from ..errors import InputError, first_line
from .paths import content_digest

_CONNECT_SECONDS = 4
_ATTEMPTS = 5  # in a row that bring nothing new, once the server has answered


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
    before = furthest = _size(partial)
    idle = 0
    while True:
        try:
            return _fetch_rest(url, partial)
        except (
            urllib.error.URLError, http.client.HTTPException, TimeoutError, ConnectionError
        ) as error:  # fmt: skip
            idle = 0 if _size(partial) > furthest else idle + 1
            furthest = max(furthest, _size(partial))
            if furthest == before:
                raise InputError(f"cannot download {url} ({first_line(error)}); {remedy}") from None
            if idle == _ATTEMPTS:
                raise InputError(
                    f"the download of {url} was cut short; run the command again to resume it"
                ) from None


def _fetch_rest(url: str, partial: Path) -> None:
    have = _size(partial)
    request = urllib.request.Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        response = urllib.request.urlopen(request, timeout=_CONNECT_SECONDS)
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
