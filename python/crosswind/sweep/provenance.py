"""What a sweep's results rest on.

All that is under "identity" must be unchanged for a sweep to be resumed, so that trials of
different specs, builds, data or machines never meet in one folder.
"""

import os
import platform
import re
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import _crosswind
from crosswind import cache
from crosswind.identity import build_digest
from crosswind.settings import resolve_settings
from crosswind.sweep.spec import PEERS, Case, Contender, Spec
from crosswind.workload import Workload

FORMAT_VERSION = 1


def describe(
    spec: Spec, contenders: list[Contender], cases: dict[Workload, list[Case]]
) -> dict[str, Any]:
    return {
        "identity": {
            "format": FORMAT_VERSION,
            "spec": spec.model_dump(),
            "build": build_digest(),
            "peers": {name: PEERS[name].version() for name in spec.peers},
            "data": {workload.label: workload.fingerprint for workload in cases},
            "queries": {
                workload.label: cache.digest(*(f"{case.query} {case.text}" for case in listed))
                for workload, listed in cases.items()
            },
            "machine": {"cpu": cpu_name(), "cores": len(os.sched_getaffinity(0))},
        },
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "version": version("crosswind"),
        "compiler": _crosswind.COMPILER,
        "system": platform.platform(),
        "memory_bytes": os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        "contenders": [
            {
                "label": contender.label,
                "engine": contender.engine.name,
                "axes": contender.axes,
                "settings": contender.settings
                if contender.engine.name in PEERS
                else resolve_settings(contender.settings),
            }
            for contender in contenders
        ],
        "loads": {},  # by workload and engine, filled in as the sweep reaches them
    }


def cpu_name() -> str:
    found = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()
