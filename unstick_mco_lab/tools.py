"""The programs that the lab runs: pinned conda-forge packages, fetched once into the user's cache."""

from __future__ import annotations

import asyncio
import fcntl
import os
import shutil
from pathlib import Path

# Program -> the packages that supply it. Each entry gets a prefix of its own, so a new one costs the others nothing.
PACKAGES = {
    "etcd": ["etcd=3.4.16"],
    "kube-apiserver": ["kubernetes-server=1.34.3"],
    "sshd": ["openssh=10.5p1"],
    "ssh": ["openssh=10.5p1"],
    "oc": ["openshift-cli=4.20.2"],
    "kubelet": ["kubernetes-server=1.34.3"],
    "skopeo": ["skopeo=1.22.0"],
    "bwrap": ["bubblewrap=0.11.1"],
}
# For the compatibility runs. They are fetched only when asked for.
PYTHONS = {f"python{version}": [f"python={version}"] for version in ("3.9", "3.10", "3.13")}


def cache_dir():
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "unstick-mco-lab"
    return Path(os.environ.get("MCO_LAB_CACHE") or default)


def tool(name):
    """The path of a program, fetched if need be."""
    specs = {**PACKAGES, **PYTHONS}[name]
    prefix = _install(specs)
    for folder in ("bin", "sbin"):
        if (prefix / folder / name).exists():
            return prefix / folder / name
    raise FileNotFoundError(f"{' '.join(specs)} has no program {name}; delete {prefix} to fetch it again")


def fetch():
    return {name: tool(name) for name in PACKAGES}


def _install(specs):
    prefix = cache_dir() / "+".join(specs).replace("=", "-")
    complete = prefix / ".complete"
    if not complete.exists():
        cache_dir().mkdir(parents=True, exist_ok=True)
        with open(cache_dir() / ".lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_solve_and_install(specs, prefix))
                complete.touch()
    return prefix


async def _solve_and_install(specs, prefix):
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache_dir() / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache_dir() / "packages", show_progress=False)
