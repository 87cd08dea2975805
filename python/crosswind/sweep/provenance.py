"""What a sweep's results rest on.

All that is under "identity" must be unchanged for a sweep to be resumed, so that trials of
different specs, builds, plug-ins, data or machines never meet in one folder.
"""

import os
import platform
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import crosswind
from crosswind import cache
from crosswind.identity import build_digest
from crosswind.plugins.files import digest_of
from crosswind.settings import resolve_settings
from crosswind.sweep.job import Job
from crosswind.sweep.spec import PEERS, Case, Contender

FORMAT_VERSION = 2


def describe(job: Job) -> dict[str, Any]:
    return {
        "identity": {
            "format": FORMAT_VERSION,
            "spec": job.spec.model_dump(),
            "build": build_digest(),
            "plugins": plugin_digests(job),
            "peers": {name: PEERS[name].version() for name in job.spec.peers},
            "data": {workload.label: workload.fingerprint for workload in job.cases},
            "queries": {
                workload.label: cache.digest(*(f"{case.query} {case.text}" for case in listed))
                for workload, listed in job.cases.items()
            },
            "machine": {"cpu": cpu_name(), "cores": len(os.sched_getaffinity(0))},
        },
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        **crosswind.build_info(),
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "memory_bytes": os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        "planned_trials": job.trials,
        "contenders": [describe_contender(contender) for contender in job.contenders],
        "queries": {workload.label: texts_of(listed) for workload, listed in job.cases.items()},
        # The rest is filled in as the sweep reaches each workload.
        "files": {},  # by workload and file, its SHA-256
        "loads": {},  # by workload and engine
        "counters": {},  # for each that is null, the reason
    }


def plugin_digests(job: Job) -> dict[str, str]:
    return {file: digest_of(Path(file)) for file in job.spec.plugins}


def describe_contender(contender: Contender) -> dict[str, Any]:
    is_peer = contender.engine.name in PEERS
    return {
        "label": contender.label,
        "engine": contender.engine.name,
        "axes": contender.axes,
        "settings": contender.settings if is_peer else resolve_settings(contender.settings),
    }


def texts_of(cases: list[Case]) -> dict[str, dict[str, str]]:
    """By query and seed."""
    texts: dict[str, dict[str, str]] = {}
    for case in cases:
        texts.setdefault(case.query, {})[str(case.seed)] = case.text
    return texts


def cpu_name() -> str:
    found = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()
