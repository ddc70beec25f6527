"""How a script reaches a host's shell, and how its answer is told from a stream that was cut."""

from __future__ import annotations

import re
import secrets
import shlex
from typing import NamedTuple, Protocol

from .._base.errors import UnstickError
from .._mco.daemon.messages import quote

MOST_OUTPUT_BYTES = 64 * 1024 * 1024


class HostError(UnstickError):
    """A host could not be reached, or a command on it did not come to its end."""


class CommandFailed(HostError):
    """A command came to its end, and failed."""


class Output(NamedTuple):
    stdout: bytes
    stderr: bytes


class Route(Protocol):
    name: str

    def send(self, command: list[str], stdin: bytes, timeout: float) -> Output:
        """Run the command as root on the host."""


def line(*words: object) -> str:
    """One line of a script. This is the only way in which a cluster's text gets into one."""
    return shlex.join(str(word) for word in words) + "\n"


def run_script(route: Route, script: str, timeout: float) -> str:
    """The script's output. It travels on stdin, so that neither a process list nor an audit log shows it."""
    mark = f"unstick-{secrets.token_hex(8)}"
    # Half a script leaves the parenthesis open, so the shell runs none of it.
    framed = (
        f"printf '\\n{mark}\\n'\n"
        f"(\nset -euo pipefail\nexport LC_ALL=C PATH=/usr/sbin:/usr/bin\numask 022\n{script}\n) </dev/null\n"
        f"printf '\\n{mark} %s\\n' $?\n"
    ).encode("utf-8", "replace")
    # Counted, because the exec protocol of most releases cannot close stdin.
    output = route.send(["bash", "-c", f'eval "$(head -c {len(framed)})"'], framed, timeout)
    found = re.search(rf"\n{mark}\n(.*)\n{mark} (\d+)\n", output.stdout.decode("utf-8", "replace"), re.DOTALL)
    complaint = quote(" ".join(output.stderr.decode("utf-8", "replace").strip().splitlines()[-3:]))
    if not found:
        started = mark.encode() in output.stdout
        cut = "the stream was cut before the command's end"
        raise HostError(f"{cut}: {complaint}" if started and complaint else complaint or cut)
    if found[2] != "0":
        raise CommandFailed(complaint or f"a command ended with status {found[2]}")
    return found[1]
