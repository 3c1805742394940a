"""LibriSpeech: its splits by name, and any folder laid out like one."""

from pathlib import Path, PurePosixPath

from ..errors import InputError
from ..files.paths import cache_folder, content_digest
from ..files.progress import progress
from ..files.reading import read_lines
from .utterance import Corpus, Utterance

URL = "https://www.openslr.org/resources/12"
SPLITS = {  # utterances, and the archive's SHA-256
    "dev-clean": (2703, "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3"),
    "dev-other": (2864, "12661c48e8c3fe1de2c1caa4c3e135193bfb1811584f11f569dd12645aa84365"),
    "test-clean": (2620, "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23"),
    "test-other": (2939, "d09c181bba5cf717b3dee7d4d592af11a3ee3a09e08ae025c5506f6ebe961c29"),
    "train-clean-100": (28539, "d4ddd1d5a6ab303066f14971d768ee43278a5f2a0aa43dc716b0e64ecbbbf6e2"),
    "train-clean-360": (104014, "146a56496217e96c14334a160df97fffedd6e0a04e66b9c5af0d40be3c792ecf"),
    "train-other-500": (148688, "ddb22f27f96ec163645d53215559df6aa36515f26e01dd70798188350adcb6d2"),
}


def matches(path: Path) -> bool:
    return path.is_dir() and any(path.rglob("*.trans.txt"))


def read(path: Path) -> list[Utterance]:
    """Every transcribed utterance, sorted by id. One whose audio is missing fails when used."""
    utterances = []
    for transcripts in path.rglob("[!.]*.trans.txt"):
        folder = transcripts.parent
        files = {file.stem: file for file in folder.glob("*.[wW][aA][vV]")}
        for _, line in read_lines(transcripts):
            name, *text = line.split(maxsplit=1)
            audio = files.get(name) or folder / f"{name}.flac"
            speaker = name.split("-")[0]
            utterances.append(Utterance(name, audio, "".join(text), speaker, text_path=transcripts))
    return sorted(utterances, key=lambda utterance: utterance.id)


def open_split(split: str, root: Path | None) -> Corpus:
    return Corpus(split, read(fetch_split(split, root)), full_size=SPLITS[split][0])


def fetch_split(split: str, root: Path | None) -> Path:
    """The split's folder, downloaded first if it is not there."""
    root = root or cache_folder()
    folder = root / "LibriSpeech" / split
    if folder.is_dir():
        return folder
    if (root / split).is_dir():  # the root given is LibriSpeech/ itself
        return root / split

    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            _install(folder, root)
    return folder


def _install(folder: Path, root: Path) -> None:
    """Unpack the user's own archive, which is kept, or else a downloaded one, which is not."""
    from ..files.download import download

    name, checksum = f"{folder.name}.tar.gz", SPLITS[folder.name][1]
    archive = folder.with_name(name)
    for own in (archive, root / name):  # torchaudio leaves it in the root
        if own.is_file():
            if content_digest(own) != checksum:
                raise InputError(f"{own} has the wrong checksum; move it away to download another")
            return _extract(own, folder)
    remedy = "point `root` at the folder that holds LibriSpeech/, or try the corpus named demo"
    download(f"{URL}/{name}", archive, checksum, remedy)
    _extract(archive, folder)
    archive.unlink()


def _extract(archive: Path, folder: Path) -> None:
    """Unpack the split's plain files, and nothing else, then move them into place in one step."""
    import shutil
    import tarfile
    import tempfile

    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".unpacking-") as scratch:
        unpacked = Path(scratch, folder.name)
        unpacked.mkdir()
        try:
            with tarfile.open(archive, "r|gz") as tar:
                for member in progress(tar, "unpacking"):
                    parts = PurePosixPath(member.name).parts
                    target = unpacked.joinpath(*parts[2:]).resolve()
                    if parts[:2] != ("LibriSpeech", folder.name) or not member.isfile():
                        continue
                    if not target.is_relative_to(unpacked.resolve()):
                        raise tarfile.TarError
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(tar.extractfile(member), file)  # type: ignore[arg-type]
        except tarfile.TarError, EOFError:
            raise InputError(f"{archive} is corrupt; delete it and run the command again") from None
        unpacked.replace(folder)
