"""Savings that come from how Ansible runs an action: it loads the plugin once, and forks for each host."""

from __future__ import annotations

import contextlib
import gc
import os
from collections.abc import Iterator

from ansible import context


def preload_for_fleet() -> None:
    """Import before the forks what each of them would. A run with no inventory imports only what it comes to need."""
    if not any("," in source or os.path.exists(source) for source in context.CLIARGS.get("inventory") or ()):
        return
    from ..module_utils._subjects.catalogue import repair_kit

    repair_kit()

    if not any("mco_source" in given for given in context.CLIARGS.get("extra_vars") or ()):
        # If it is missing or broken, the task that needs it says so.
        with contextlib.suppress(Exception):
            import urllib3  # noqa: F401


def freeze_imports() -> None:
    """What is loaded by now lasts until the end, so neither a fork nor the exit need search it for garbage."""
    gc.freeze()


@contextlib.contextmanager
def raised_gc_threshold() -> Iterator[None]:
    """Parsed JSON has no cycles, yet its many objects set the collector walking all that the fork inherited."""
    usual = gc.get_threshold()
    gc.set_threshold(500_000, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
