"""The exit status of `eval` and `score`."""

from typing import TYPE_CHECKING

from .statuses import GATE_FAILED, SOME_FAILED

if TYPE_CHECKING:
    from ..output.figures import Figures


def status_of(figures: "Figures | None") -> int:
    if figures and figures.failed_gates:
        return GATE_FAILED
    return SOME_FAILED if figures and figures.summary.failed else 0
