"""A folder that is a node's disk. Paths are the node's own, and symlinks resolve inside the folder."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import re
import shutil
import stat
from pathlib import Path

from .render import DEFAULT_MODE, SYSTEMD, Render

CURRENT_CONFIG = "/etc/machine-config-daemon/currentconfig"
FORCE_FILE = "/run/machine-config-daemon-force"
REGISTRIES = "/etc/containers/registries.conf"

FOLDERS = "dev etc lib lib64 proc run sysroot tmp usr var/home/core var/opt var/roothome var/tmp var/usrlocal/bin"
LINKS = {
    "bin": "usr/bin",
    "sbin": "usr/bin",
    "home": "var/home",
    "opt": "var/opt",
    "root": "var/roothome",
    "usr/local": "../var/usrlocal",
}
VENDOR_UNITS = {f"{name}.service" for name in ("crio", "kubelet", "sshd", "chronyd", "NetworkManager", "openvswitch")}
MAX_LINKS = 40
# The daemon's copy of a file that came with the OS, or its stamp that there was none.
ORIG, NO_ORIG = "/etc/machine-config-daemon/orig{}.mcdorig", "/etc/machine-config-daemon/noorig{}.mcdnoorig"


class WriteError(OSError):
    """A file of a render could not be written."""

    def __init__(self, cause, path, has_folder):
        super().__init__(cause.errno, cause.strerror, path)
        self.has_folder = has_folder

    def told(self, digits):
        """In the daemon's words. It writes a draft, whose name ends in random digits, and renames that."""
        (folder, name), why = os.path.split(self.filename), self.strerror.lower()
        if not self.has_folder:
            why = "not a directory" if self.errno == errno.EEXIST else why
            return f'failed to create directory "{folder}": mkdir {folder}: {why}'
        if self.errno == errno.EISDIR:
            return f"rename {folder}/.{name}{digits} {self.filename}: file exists"
        return f"open {folder}/.{name}{digits}: {why}"


class OwnerError(Exception):
    """A file of a render belongs to a user or group that the node does not have."""


class Disk:
    def __init__(self, root):
        self.root = Path(root)
        self.ever_managed = set()
        self._current = (None, None)
        for folder in FOLDERS.split():
            (self.root / folder).mkdir(parents=True)
        for name, target in LINKS.items():
            (self.root / name).symlink_to(target)

    def locate(self, path, follow=False):
        """Where the node's path is on this machine. A link at its end is followed only on request."""
        walked, left, links = [], path.split("/"), 0
        while left:
            part = left.pop(0)
            here = "/".join([str(self.root), *walked, part])
            if part in ("", ".", ".."):
                walked = walked[:-1] if part == ".." else walked
            elif (left or follow) and os.path.islink(here):
                links += 1
                if links > MAX_LINKS:
                    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
                target = os.readlink(here)
                walked, left = [] if target.startswith("/") else walked, target.split("/") + left
            else:
                walked.append(part)
        return self.root.joinpath(*walked)

    def exists(self, path):
        return os.path.lexists(self.locate(path))

    def read(self, path):
        """The file's bytes, or None."""
        try:
            return self.locate(path, follow=True).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, path, content, mode=DEFAULT_MODE):
        place = self._prepare(path)
        draft = place.with_name(f".{place.name}.new")
        draft.unlink(missing_ok=True)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.chmod(mode)
        try:
            draft.replace(place)
        finally:
            draft.unlink(missing_ok=True)

    def ship(self, path, content):
        """Make it a file under /etc that came with the OS, which keeps the pristine copy under /usr."""
        self.write(path, content)
        pristine = self.locate(f"/usr{path}")
        pristine.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.locate(path), pristine)

    def link(self, path, target):
        self.remove(path)
        self._prepare(path).symlink_to(target)

    def link_target(self, path):
        place = self.locate(path)
        return os.readlink(place) if place.is_symlink() else None

    def remove(self, path):
        self.locate(path).unlink(missing_ok=True)

    def empty(self, folder):
        shutil.rmtree(self.root / folder)
        (self.root / folder).mkdir()

    def snapshot(self):
        """Path -> (mode, bytes or link target) for all that is not a folder: compare two to show that none changed."""
        found = {}
        for place in self.root.rglob("*"):
            mode = place.lstat().st_mode
            if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                content = os.readlink(place) if stat.S_ISLNK(mode) else place.read_bytes()
                found[f"/{place.relative_to(self.root)}"] = (mode, content)
        return found

    def current_config(self):
        """The render that the disk names, or None. Raises ValueError, in Go's words, for a damaged file."""
        raw = self.read(CURRENT_CONFIG)
        if raw is not None and raw != self._current[0]:
            try:
                self._current = raw, Render(json.loads(raw))
            except json.JSONDecodeError as error:
                raise ValueError(_decoder_complaint(error)) from error
            except (KeyError, TypeError, AttributeError) as error:
                raise ValueError("json: cannot unmarshal into Go value of type v1.MachineConfig") from error
        return None if raw is None else self._current[1]

    def store_current_config(self, render):
        # Objects from a Go client's cache have no apiVersion or kind, so the real file may lack them too.
        stored = {key: value for key, value in render.object.items() if key not in ("apiVersion", "kind")}
        self.write(CURRENT_CONFIG, json.dumps(stored, separators=(",", ":")))

    def update_files(self, old, new, all_units=True, keep_empty_dropins=False):
        """Write the new render. What to delete comes from the old render, never from the disk.

        A write that fails leaves the earlier ones in place.
        """
        self.ever_managed |= new.paths
        for path, file in new.files.items():
            self._look_up_owners(path, file)
            self._keep_original(path)
            try:
                self.write(path, file.content, file.mode)
            except OSError as error:
                raise WriteError(error, path, self.locate(path).parent.is_dir()) from error
        for unit in new.units.values():
            if all_units or old.units.get(unit.name) != unit:
                self._write_unit(unit, keep_empty_dropins)
        for name in old.units.keys() - new.units.keys():
            self.disable(name)
        for path in old.paths - new.paths:
            self._remove_stale(path)

    def enablement(self, unit):
        """What `systemctl is-enabled` says."""
        if self.link_target(f"{SYSTEMD}/{unit}") == "/dev/null":
            return "masked"
        if self.read(f"{SYSTEMD}/{unit}") is None and unit not in VENDOR_UNITS:
            return "not-found"
        if self._install_links(unit):
            return "enabled"
        return "disabled" if self._install_folders(unit) else "static"

    def enable(self, unit):
        for folder in self._install_folders(unit):
            self.link(f"{SYSTEMD}/{folder}/{unit}", f"{SYSTEMD}/{unit}")

    def disable(self, unit):
        for link in self._install_links(unit):
            self.remove(link)

    def _look_up_owners(self, path, file):
        """Each user of the node has a group of the same name, and there are no other groups."""
        known = {"", *(line.partition(":")[0] for line in self.read("/etc/passwd").decode().splitlines())}
        for name, what in ((file.user, "UserID for username"), (file.group, "GroupID for group")):
            if name not in known:
                raise OwnerError(
                    f'failed to retrieve file ownership for file "{path}": failed to retrieve {what}: {name}'
                )

    def _keep_original(self, path):
        if self.exists(ORIG.format(path)) or self.exists(NO_ORIG.format(path)):
            return
        if self.exists(path) and self.exists(f"/usr{path}"):
            self.write(ORIG.format(path), self.read(path), stat.S_IMODE(self.locate(path).stat().st_mode))
        else:
            self.write(NO_ORIG.format(path), "")

    def _remove_stale(self, path):
        self.remove(NO_ORIG.format(path))
        if self.exists(ORIG.format(path)):
            self.locate(ORIG.format(path)).replace(self.locate(path))
            self.ever_managed.discard(path)
        else:
            self.remove(path)

    def _install_folders(self, unit):
        text = self.read(f"{SYSTEMD}/{unit}")
        if text is None:
            return ["multi-user.target.wants"]
        lines = re.findall(r"^\s*(WantedBy|RequiredBy)\s*=(.*)$", text.decode(errors="replace"), re.MULTILINE)
        suffix = {"WantedBy": "wants", "RequiredBy": "requires"}
        return [f"{target}.{suffix[key]}" for key, targets in lines for target in targets.split()]

    def _install_links(self, unit):
        with contextlib.suppress(FileNotFoundError):
            folders = os.listdir(self.locate(SYSTEMD, follow=True))
            links = [f"{SYSTEMD}/{name}/{unit}" for name in folders if name.endswith((".wants", ".requires"))]
            return [link for link in links if self.exists(link)]
        return []

    def _write_unit(self, unit, keep_empty_dropins):
        for path, content in unit.dropins.items():
            if content:
                self.write(path, content)
            elif not keep_empty_dropins:
                self.remove(path)
        if unit.masked:
            self.link(unit.path, "/dev/null")
            return
        if unit.content:
            self.write(unit.path, unit.content)
        if unit.enabled is not None:
            (self.enable if unit.enabled else self.disable)(unit.name)

    def _prepare(self, path):
        place = self.locate(path)
        if place.relative_to(self.root).parts[0] in ("usr", "lib", "lib64"):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)
        place.parent.mkdir(parents=True, exist_ok=True)
        return place


def _decoder_complaint(error):
    if not error.doc.strip():
        return "EOF"
    if error.doc.lstrip().startswith("{") and not error.doc.rstrip().endswith("}"):
        return "unexpected EOF"
    found = error.doc[error.pos : error.pos + 1]
    return f"invalid character {found!r} looking for beginning of value" if found else "unexpected EOF"
