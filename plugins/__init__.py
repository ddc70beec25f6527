"""Has Python's own loader import the collection's private code on the control node.

Ansible's loader keeps no bytecode, so it compiles some 25,000 lines again in every run. A module that is sent to a
bastion goes without this file.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, ModuleSpec, SourceFileLoader

_PRIVATE = (f"{__name__}.module_utils.", f"{__name__}.plugin_utils.")


class _CachingFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not name.startswith(_PRIVATE):
            return None
        spec = FileFinder(path[0], (SourceFileLoader, SOURCE_SUFFIXES)).find_spec(name)
        # A folder without an __init__.py has no code, and is left to Ansible.
        return spec if spec and spec.loader else None


sys.meta_path.insert(0, _CachingFinder)
