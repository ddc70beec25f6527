"""The route over SSH. It is the system's own client, so the user's config, agent, bastion and known hosts apply."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import signal
import subprocess

from .._base.errors import InputError
from .._base.options import Options
from .._kube.objects import dig_list, dig_text
from .._mco.nodes import Node
from .shell import HostError, Output

NODE_NAME = "name"
# Nothing that ssh could take for an option, or that a ProxyCommand's shell could expand.
_ADDRESS = re.compile(r"[A-Za-z0-9:][A-Za-z0-9.:-]{0,252}")
_SETTINGS = ("BatchMode=yes", "ConnectTimeout=15", "ServerAliveInterval=10", "ServerAliveCountMax=3")


class Ssh:
    name = "SSH"

    def __init__(self, node: Node, options: Options) -> None:
        self._node, self._address_type = node, options.ssh_address
        try:
            extra = shlex.split(options.ssh_args)
        except ValueError as error:
            raise InputError(f"mco_ssh_args cannot be split into words: {error}") from None
        config = ["-F", options.ssh_config] if options.ssh_config else []
        settings = [word for setting in _SETTINGS for word in ("-o", setting)]
        # For ssh the first value of a setting stands, so the user's come first.
        self._client = ["ssh", *extra, *config, *settings, "-T", "-l", options.ssh_user]

    def send(self, command: list[str], stdin: bytes, timeout: float) -> Output:
        argv = [*self._client, "--", self._address(), shlex.join(["sudo", "-n", *command])]
        pipe = subprocess.PIPE
        try:
            # With a session of its own, not even the hop to a bastion finds a terminal to ask questions on.
            process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        except OSError as error:
            raise HostError(f"cannot run ssh: {error.strerror}") from None
        with process:
            try:
                return Output(*process.communicate(stdin, timeout))
            except BaseException as error:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise HostError(f"no complete answer within {timeout:g} s") from None
                raise

    def _address(self) -> str:
        stated = dig_list(self._node.status, "addresses")
        found = [dig_text(item, "address") for item in stated if dig_text(item, "type") == self._address_type]
        addresses = [self._node.name] if self._address_type == NODE_NAME else found
        if not addresses:
            raise HostError(f"the Node states no {self._address_type}; mco_ssh_address chooses another kind")
        if not _ADDRESS.fullmatch(addresses[0]):
            raise HostError(f"the Node's {self._address_type} is neither an IP address nor a host name")
        return addresses[0]
