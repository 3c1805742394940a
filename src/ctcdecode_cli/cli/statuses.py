"""Exit statuses. Those above 128 are what a shell reports for the matching signal."""

GATE_FAILED = 1
BAD_INPUT = 2
SOME_FAILED = 3
CRASHED = 4
INTERRUPTED = 130
PIPE_CLOSED = 141
