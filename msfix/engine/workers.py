"""Checking projects in several processes, with the same result as in one."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from msfix.analysis.project import Project
from msfix.results import Failure, Report, Summary

Job = Callable[[Project], Report]
BATCH_FILES = 40
MAX_WORKERS = 61  # Windows refuses more


def _start() -> None:
    gc.disable()  # `start_project` collects
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports it
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _run(job: Job, projects: Sequence[Project]) -> list[Report]:
    return [job(project) for project in projects]


def _batches(projects: Sequence[Project]) -> list[list[Project]]:
    """The largest first, so that the workers end together; small ones share a message."""
    batches: list[list[Project]] = []
    size = BATCH_FILES
    for project in sorted(projects, key=lambda project: -len(project.files)):
        if size >= min(BATCH_FILES, len(projects) // 8):
            batches.append([])
            size = 0
        batches[-1].append(project)
        size += len(project.files)
    return batches


def in_workers(job: Job, projects: Sequence[Project], count: int) -> Iterator[Report]:
    lost: list[Project] = []
    yield from _attempt(job, _batches(projects), count, lost)
    # A dead worker takes the whole pool down, so the rest are tried in halves until the culprit stands alone.
    if len(projects) == 1 and lost:
        failure = Failure(Path(lost[0].named[0]), "the worker process died")
        yield Report(failures=(failure,), summary=Summary(len(lost[0].named)))
    elif lost:
        for half in (lost[: len(lost) // 2], lost[len(lost) // 2 :]):
            if half:
                yield from in_workers(job, half, count)


def _attempt(job: Job, batches: list[list[Project]], count: int, lost: list[Project]) -> Iterator[Report]:
    method = "fork" if sys.platform == "linux" else "spawn"  # macOS's own libraries do not survive a fork
    pool = ProcessPoolExecutor(min(count, len(batches), MAX_WORKERS), multiprocessing.get_context(method), _start)
    futures = {}
    try:
        for batch in batches:
            try:
                futures[pool.submit(_run, job, batch)] = batch
            except BrokenProcessPool:
                lost += batch
        for future in as_completed(futures):
            try:
                yield from future.result()
            except BrokenProcessPool:
                lost += futures[future]
    finally:
        for process in list((pool._processes or {}).values()):
            process.kill()
        pool.shutdown(cancel_futures=True)
