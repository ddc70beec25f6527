"""The scripts that change a host. Each is safe to repeat, and replaces a file in one rename."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping

from .._kube.objects import Json
from .._mco.daemon.drift import FILE, MASK_TARGET, Wanted
from .._mco.daemon.host_state import ABSENT, FORCE_FILE, LINK, REGULAR, Found
from .._mco.ignition.files import UNIT_FOLDER
from .host import Host
from .probe import BOOT_ID
from .shell import HostError, line

# Beside the force file, with the id of the run that made it. The daemon takes the one; only a reboot takes both.
FORCED_BY = "/run/unstick-mco-forced"
_RESTARTED_BY = "/run/unstick-mco-restarted-rpm-ostreed"

# put and link are shell functions, and printf is built in, so no body reaches a command line.
_FUNCTIONS = r"""
draft_for() { mkdir -p -- "${1%/*}/"; draft="${1%/*}/.unstick-mco-draft"; rm -f -- "$draft"; }
put() {
    draft_for "$1"
    trap 'rm -f -- "$draft"' EXIT
    (umask 077; printf %s "$4" | base64 -d >"$draft")
    labelled=
    if [ -f "$1" ] && [ ! -L "$1" ]; then
        chown --reference="$1" -- "$draft"
        if chcon --reference="$1" -- "$draft" 2>/dev/null; then labelled=yes; fi
    elif [ -n "$3" ]; then chown "$3" -- "$draft"
    fi
    chmod "$2" -- "$draft"
    sync -- "$draft"
    mv -fT -- "$draft" "$1"
    [ -n "$labelled" ] || restorecon -- "$1" 2>/dev/null || true
}
link() { draft_for "$1"; ln -s -- "$2" "$draft"; mv -fT -- "$draft" "$1"; }
"""
_COPY = r"""
copy() {
    if [ -L "$1" ]; then echo "link 0 0:0 $(readlink -n -- "$1" | base64 -w0)"
    elif [ -e "$1" ]; then data=$(base64 -w0 <"$1"); echo "file $(stat -c '%a %u:%g' -- "$1") $data"
    else echo "absent 0 0:0 "
    fi
}
"""


def as_content(wanted: Wanted | None, keep_empty: bool = False) -> Json:
    """What to put at a path, in the form that backups have too. None means nothing."""
    if wanted is None or (wanted.optional and not keep_empty):
        return {"kind": ABSENT}
    data = MASK_TARGET.encode() if wanted.masked else wanted.data or b""
    encoded = base64.b64encode(data).decode()
    return {
        "kind": LINK if wanted.masked else REGULAR,
        "mode": f"{wanted.mode:o}",
        "owner": wanted.owner,
        "data": encoded,
    }


def as_record(config: Json) -> Json:
    """The content of the daemon's record of its config."""
    return as_content(Wanted(FILE, json.dumps(config).encode()))


def is_there(content: Json, found: Found) -> bool:
    if content["kind"] != REGULAR:
        return content["kind"] == found.kind
    digest = hashlib.sha256(base64.b64decode(content["data"])).hexdigest()
    return (found.kind, found.mode, found.content) == (REGULAR, int(content["mode"], 8), digest)


def back_up(host: Host, paths: Iterable[str]) -> dict[str, Json]:
    paths = list(paths)
    answers = host.run_repeatable(_COPY + "".join(line("copy", path) for path in paths)).splitlines() if paths else []
    copies = [dict(zip(("kind", "mode", "owner", "data"), answer.split(" "))) for answer in answers]
    if [len(copy) for copy in copies] != [4] * len(paths):
        raise HostError(f"the backup from {host.name} is incomplete")
    return dict(zip(paths, copies))


def write_files(contents: Mapping[str, Json]) -> str:
    script = _FUNCTIONS
    for path, content in contents.items():
        if content["kind"] == ABSENT:
            script += line("rm", "-f", "--", path)
        elif content["kind"] == LINK:
            script += line("link", path, base64.b64decode(content["data"]).decode("utf-8", "replace"))
        else:
            script += line("put", path, content["mode"], content["owner"], content["data"])
    if any(path.startswith(f"{UNIT_FOLDER}/") for path in contents):
        script += line("systemctl", "daemon-reload")
    return script


def in_boot(boot_id: str) -> str:
    """The line that ends a script on a host that has rebooted since it was read."""
    return f'[ "$(cat {BOOT_ID})" = {line(boot_id).strip()} ] || {{ echo "it has rebooted meanwhile" >&2; exit 1; }}\n'


def force(run_id: str, then: str = "") -> str:
    return line("touch", FORCE_FILE) + then + f"{line('printf', '%s', run_id).strip()} >{FORCED_BY}\n"


def unforce() -> str:
    """The script that removes an untaken force file.

    If the daemon has taken it, its update is on and the mark stays.
    """
    return f"if [ -e {FORCE_FILE} ]; then rm -f {FORCE_FILE} {FORCED_BY}; fi\n"


def was_forced(host: Host, run_id: str) -> bool:
    return host.run_repeatable(f"cat {FORCED_BY} 2>/dev/null || true") == run_id


def restart_ostree(run_id: str) -> str:
    return line("systemctl", "restart", "rpm-ostreed") + f"{line('printf', '%s', run_id).strip()} >{_RESTARTED_BY}\n"


def has_restarted_ostree(host: Host, run_id: str) -> bool:
    return host.run_repeatable(f"cat {_RESTARTED_BY} 2>/dev/null || true") == run_id
