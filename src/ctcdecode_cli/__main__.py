"""The `ctcdecode` process."""

import gc
import os
import sys


def run() -> None:
    # Importing torch and numba makes a million objects that all stay alive. Collecting among
    # them, and taking them apart at exit, would add half a second to every command.
    gc.set_threshold(200_000, 50, 100)
    # Our own threads share out the work, so BLAS's idle ones would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # An LSTM's threads meet after every frame. If they spin while they wait, as they do by
    # default, one busy neighbour on a CI machine makes it fifty times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    from .cli.main import main

    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    status = 0
    try:
        main(prog_name="ctcdecode")
    except SystemExit as stop:
        status = int(stop.code or 0)
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    run()
