"""The `ctcdecode` process."""

import gc
import os
import signal
import sys

from .cli.statuses import CRASHED, INTERRUPTED


def run() -> None:
    # Importing torch and numba makes a million objects that all stay alive. Collecting among
    # them, and taking them apart at exit, would add half a second to every command.
    gc.set_threshold(200_000, 50, 100)
    # Our own threads share out the work, so BLAS's idle ones would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # An LSTM's threads meet after every frame. If they spin while they wait, as they do by
    # default, one busy neighbour on a CI machine makes it fifty times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    for name in {"SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
        if signal.getsignal(signal.Signals[name]) == signal.SIG_DFL:  # nohup ignores SIGHUP
            signal.signal(signal.Signals[name], _stop)
    _prepare_streams()
    status = CRASHED
    try:
        from .cli.main import main

        main(prog_name="ctcdecode")
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else CRASHED
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception:  # Python's own status for this is that of a failed gate
        sys.excepthook(*sys.exc_info())
    finally:
        try:
            # tqdm's lock is a named semaphore, and Python warns if one outlives its process.
            if multiprocessing := sys.modules.get("multiprocessing.util"):
                multiprocessing._run_finalizers()
            sys.stderr.flush()
        finally:
            os._exit(status)


def _stop(number: int, _: object) -> None:
    """Unwind as after Ctrl-C, so that no partial file or lock is left."""
    sys.exit(128 + number)


def _prepare_streams() -> None:
    """Python has None for a stream that was closed when it started."""
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    if not sys.stdout:  # a command that writes to it then ends as it does on any closed pipe
        reader, writer = os.pipe()
        os.close(reader)
        sys.stdout = os.fdopen(writer, "w")
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]


if __name__ == "__main__":
    run()
