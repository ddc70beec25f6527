"""Ends a task's work when ansible-playbook is killed."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def bound_to_parent() -> Iterator[None]:
    """A worker outlives a killed ansible-playbook, and would go on repairing where nobody sees it."""
    parent, finished = os.getppid(), threading.Event()

    def watch() -> None:
        while not finished.wait(0.2):
            if os.getppid() != parent:
                _end_children()
                os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _end_children() -> None:
    """A module ends once nobody reads its output, but an ssh to a bastion would go on reading it."""
    with contextlib.suppress(OSError):
        for child in Path(f"/proc/self/task/{os.getpid()}/children").read_text(encoding="ascii").split():
            os.kill(int(child), signal.SIGTERM)
