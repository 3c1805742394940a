#!/usr/bin/env bash
# Fail a CI job when a model is significantly worse than the last accepted one. Copy it freely.
#
#   ci-gate.sh CORPUS BASELINE.jsonl [options of `ctcdecode eval`...]
#
# CORPUS needs at least six utterances, or no difference could be significant, and later runs are
# refused with status 2.
#
# With no baseline yet, a passing run becomes it. To accept a later model, copy
# asr-results/results.jsonl over the baseline. The exit status is that of `ctcdecode eval`.
set -euo pipefail

if (($# < 2)); then
    echo "usage: $0 CORPUS BASELINE.jsonl [eval options...]" >&2
    exit 2
fi
corpus=$1 baseline=$2
shift 2
out=${ASR_RESULTS:-asr-results}

if [[ $baseline -ef $out/results.jsonl ]]; then
    echo "$baseline is rewritten by each run; keep the baseline outside $out" >&2
    exit 2
fi
if [[ -e $baseline ]]; then
    set -- --baseline "$baseline" --fail-if-worse "$@"
fi
rm -f "$out/results.jsonl" "$out/summary.md"

status=0
ctcdecode eval "$corpus" --results "$out/results.jsonl" --report "$out/report.html" \
    --output "$out/summary.md" "$@" || status=$?

if [[ -e $out/summary.md ]]; then
    tee -a "${GITHUB_STEP_SUMMARY:-/dev/null}" <"$out/summary.md"
fi
if ((status == 0)) && [[ ! -e $baseline ]]; then
    mkdir -p -- "$(dirname -- "$baseline")"
    cp -- "$out/results.jsonl" "$baseline"
    echo "saved this run as the baseline: $baseline" >&2
fi
exit "$status"
