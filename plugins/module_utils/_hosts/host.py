"""One node's host, behind whichever route reaches it."""

from __future__ import annotations

from .._base.errors import InputError
from .._base.options import Options
from .._kube.api import Api
from .._kube.objects import KubeObject
from .._mco.nodes import Node
from .._mco.snapshot import DAEMON, Snapshot
from .pod_exec import PodExec
from .shell import CommandFailed, HostError, Route, run_script
from .ssh import Ssh

EXEC, SSH = "exec", "ssh"


def daemon_pod(snapshot: Snapshot, node: Node) -> KubeObject | None:
    """The node's daemon pod, if it runs. Its readiness is stale on a node that is down."""
    pods = snapshot.mco_pods(DAEMON) if node.ready else []
    here = [pod for pod in pods if pod.spec.get("nodeName") == node.name and not pod.deleting]
    return next((pod for pod in here if pod.is_true("Ready")), None)


class Host:
    def __init__(self, api: Api, snapshot: Snapshot, node: Node, options: Options) -> None:
        if not snapshot.connected:
            raise InputError("a dump has no hosts: no address in one is ever contacted")
        if options.host_timeout < 1:
            raise InputError("mco_host_timeout must be at least 1")
        self.name, self._timeout = node.name, options.host_timeout
        access, pod = options.host_access, daemon_pod(snapshot, node)
        self._routes: list[Route] = [PodExec(api, pod)] if pod and access != SSH else []
        if access != EXEC:
            self._routes.append(Ssh(node, options))
        self._closed = [] if pod or access == SSH else ["exec: the daemon's pod does not run"]

    @property
    def route(self) -> str:
        """The name of the route that answered last."""
        return self._routes[0].name

    def run_repeatable(self, script: str) -> str:
        """Run a script that does no harm if it runs twice, over the first route that answers."""
        failures = list(self._closed)
        for route in self._routes:
            try:
                output = run_script(route, script, self._timeout)
            except CommandFailed as error:
                raise CommandFailed(f"on {self.name}: {error}") from None
            except HostError as error:
                failures.append(f"{route.name}: {error}")
            else:
                self._routes.sort(key=lambda other: other is not route)
                return output
        raise HostError(f"no host access to {self.name} ({'; '.join(failures)})")

    def run_once(self, script: str) -> str:
        """Run a script once, over the route of the last read. After a cut stream it may still be running."""
        try:
            return run_script(self._routes[0], script, self._timeout)
        except HostError as error:
            raise type(error)(f"on {self.name}, over {self.route}: {error}") from None
