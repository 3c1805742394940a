"""Make the bundled word 3-gram: `word_lm.py BOOKS OUT.arpa.gz`.

BOOKS is a folder with Project Gutenberg's plain text, as ID.txt, of each book that
checkpoints/words-books.tsv lists.
"""

import gzip
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ctcdecode_cli.text.normalising import spoken_words
from ctcdecode_cli.text.pronunciation import cmudict

LISTED = Path(__file__).parents[1] / "checkpoints" / "words-books.tsv"
PRUNE_COUNTS = "0,3,5"
LEAST_WORDS = 12  # short sentences are joined, as they are in an utterance
BODY = re.compile(r"\*\*\* ?START OF[^*]*\*\*\*(.*?)\*\*\* ?END OF", re.DOTALL)
NOT_THE_BOOK = re.compile(r"(?i)gutenberg|\be-?(text|book)|transcriber|^\s*produced by")
SENTENCE_END = re.compile(r"(?<!Mr|Dr|St|\W[A-Z])(?<!Mrs)[.!?]\W*\s")
NUMBER = re.compile(r"-?\d+\.\d+")


def sentences(path: Path) -> Iterator[list[str]]:
    """A book's words, less Project Gutenberg's header, notes and licence."""
    body = BODY.search(path.read_text("utf-8", errors="replace"))[1]
    words = []
    for paragraph in re.sub(r"\[[^]]{0,2000}]", " ", body).split("\n\n"):
        if not paragraph.isupper() and not NOT_THE_BOOK.search(paragraph):
            for sentence in SENTENCE_END.split(paragraph):
                words += spoken_words(sentence)
                if len(words) >= LEAST_WORDS:
                    yield words
                    words = []


def compress(arpa: str) -> bytes:
    """Rounded to two decimals, the numbers take far less room."""
    rounded = NUMBER.sub(lambda number: f"{float(number[0]):.2f}", arpa)
    return gzip.compress(rounded.encode(), mtime=0)


def main(books: Path, output: Path) -> None:
    known = {word for word, _ in cmudict()}
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "text.txt")
        with text.open("w", encoding="utf-8") as file:
            for row in LISTED.read_text("utf-8").splitlines()[1:]:
                for words in sentences(books / f"{row.split()[0]}.txt"):
                    print(" ".join(w if w in known else "<unk>" for w in words), file=file)
        build = [sys.executable, "-m", "ctcdecode_cli", "lm", "build", str(text), "--verbatim"]
        arpa = subprocess.check_output([*build, "--prune-counts", PRUNE_COUNTS], text=True)
    output.write_bytes(compress(arpa))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
