"""A detached lab: it answers the command line's requests, one at a time, on a socket in its folder."""

from __future__ import annotations

import concurrent.futures
import contextlib
import json
import shutil
import socket
import time
import traceback
from pathlib import Path

from . import SOCKET
from .lab import Lab
from .objects import dig, is_true, name_of, target_of
from .real import Upstream


def serve(listener, folder, hours, upstream):
    state, kubeconfig = folder / "lab-state", folder / "kubeconfig"
    shutil.rmtree(state, ignore_errors=True)
    deadline = time.monotonic() + hours * 3600
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, state, ignore_errors=True)
        for path in (kubeconfig, folder / listener.getsockname()):
            cleanup.callback(path.unlink, missing_ok=True)
        with listener, Lab(state, Upstream.from_environment(**upstream)) as lab:
            kubeconfig.touch(0o600)
            kubeconfig.write_bytes(lab.kubeconfig.read_bytes())
            last = _answer_until(deadline, listener, lab)
    if last:  # `down` is answered by hanging up, once everything has stopped
        last.close()


@contextlib.contextmanager
def attached(lab, folder):
    """Make a lab of this process look as if `up` had started it in `folder`."""
    folder.mkdir()
    (folder / "lab-state").symlink_to(lab.folder)
    (folder / "kubeconfig").symlink_to(lab.kubeconfig)
    with socket.socket(socket.AF_UNIX) as listener, concurrent.futures.ThreadPoolExecutor(1) as thread:
        listener.bind(str(folder / SOCKET))
        listener.listen()
        answering = thread.submit(_answer_until, time.monotonic() + 3600, listener, lab)
        try:
            yield
        finally:
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(listener.getsockname())
                client.sendall(b'{"command": "down"}\n')
                answering.result().close()


def _answer_until(deadline, listener, lab):
    while (remaining := deadline - time.monotonic()) > 0:
        listener.settimeout(remaining)
        try:
            connection, _ = listener.accept()
        except socket.timeout:
            break
        with contextlib.suppress(OSError, ValueError):  # the client went away
            request = json.loads(connection.makefile().readline())
            if request["command"] == "down":
                return connection
            connection.sendall(json.dumps(_answer(lab, **request)).encode())
        connection.close()
    return None


def _answer(lab, command, **arguments):
    try:
        return {"result": COMMANDS[command](lab, **arguments)}
    except Exception as error:
        traceback.print_exc()
        return {"error": str(error)}


def load(lab, scenario, release, nodes):
    lab.load(scenario, release, nodes)


def status(lab, settle, mark):
    if settle:
        lab.settle()
    problems, reboots = lab.problems(), lab.reboots()
    found = {
        "scenario": lab.scenario,
        "flavour": lab.release and lab.flavour,
        "release": lab.release and lab.release.minor,
        "ssh_config": str(lab.machines.ssh_config),
        "reboots": reboots,
        "total_reboots": sum(reboots.values()),
        "most_reboots": max(reboots.values(), default=0),
        "requests": len(lab.requests()),
        "writes": [f"{write.verb} {write.resource} {write.name}".strip() for write in lab.writes()],
        "converged": not problems,
        "problems": problems,
        "pools": {name_of(pool): _pool_status(pool) for pool in lab.api.list("MachineConfigPool")},
    }
    if mark:
        lab.mark()
    return found


def variables(lab, user):
    """What points the collection at the lab. Its nodes answer within a second, so the waits are short."""
    return {
        "mco_kubeconfig": str(lab.kubeconfig_for(user)),
        "mco_ssh_config": str(lab.machines.ssh_config),
        "mco_recheck_after": 1,
        "mco_timeout": 180,
        "mco_settle_timeout": 120,
    }


def _pool_status(pool):
    return {
        "target": target_of(pool),
        "paused": dig(pool, "spec", "paused", default=False),
        "updated": is_true(pool, "Updated"),
        "degraded": is_true(pool, "Degraded"),
    }


COMMANDS = {
    "load": load,
    "status": status,
    "variables": variables,
    "mark": Lab.mark,
    "settle": Lab.settle,
    "restart-controller": Lab.restart_controller,
    "upgrade": Lab.upgrade,
    "dump": lambda lab, path: str(lab.dump(Path(path))),
}
