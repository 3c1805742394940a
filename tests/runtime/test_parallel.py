"""How many cores a process may use."""

import math
from pathlib import Path

import pytest

from ctcdecode_cli.runtime import parallel

V1 = "cpu,cpuacct/cpu.cfs_{}_us"


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "50000 25000"}, 2),
        (
            "5:memory:/d\n4:cpu,cpuacct:/d",
            {V1.format("quota"): "300", V1.format("period"): "100"},
            3,
        ),
        ("4:cpu,cpuacct:/", {V1.format("quota"): "-1", V1.format("period"): "100"}, math.inf),
        ("", {}, math.inf),
    ],
)
def test_a_containers_quota_is_read(tmp_path, groups, files, cores):
    files = {f"sys/fs/cgroup/{name}": text + "\n" for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    assert parallel.cpu_quota(tmp_path) == cores


def test_the_quota_caps_the_threads(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(parallel, "cpu_quota", lambda: 2.5)
    assert parallel.usable_cores() == 3
