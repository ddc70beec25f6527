"""unstick-mco-lab: run a lab in the background."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import socket
import sys
from pathlib import Path

from . import SOCKET

PACKAGE = Path(__file__).resolve().parent
UPSTREAM_OPTIONS = ("controller", "next_controller", "templates", "crds", "prerequisites", "daemon")
HELP = {
    "up": "start a lab unless one runs, load a scenario, and print the kubeconfig's path",
    "load": "replace the running lab's cluster with a scenario",
    "status": "print reboots, the product's writes and the nodes' true state, as JSON",
    "shell": "print the lines that point a shell at the lab",
    "inventory": "print an Ansible inventory whose one cluster, lab, is this lab",
    "playbook": "print the path of the playbook with which molecule creates or destroys a lab",
    "mark": "count reboots and writes from now",
    "settle": "wait until nothing more happens",
    "restart-controller": "restart the machine-config-controller",
    "upgrade": "start an upgrade to the next patch release",
    "dump": "write the cluster as a must-gather",
    "down": "stop the lab, if one runs",
    "fetch": "download the lab's programs",
    "scenarios": "list the scenarios and their flavours",
}


def pool_sizes(text):
    return {pool: int(size) for pool, size in (item.split("=") for item in text.split(","))}


def parse():
    parser = argparse.ArgumentParser(prog="unstick-mco-lab")
    subparsers = parser.add_subparsers(dest="command", required=True)
    commands = {name: subparsers.add_parser(name, help=text) for name, text in HELP.items()}
    for command in commands.values():
        command.add_argument("--dir", type=Path, default=Path(".build", "lab"))
    for command in (commands["up"], commands["load"]):
        command.add_argument("--scenario", default="healthy")
        command.add_argument("--release", "--flavour", help="4.6, or 4.14 or a later one")
        command.add_argument("--nodes", type=pool_sizes, metavar="master=3,worker=2")
    commands["up"].add_argument("--hours", type=float, default=4, help="when the lab ends by itself")
    for option in UPSTREAM_OPTIONS:
        commands["up"].add_argument("--" + option.replace("_", "-"), type=os.path.abspath, help="for a real mode")
    commands["status"].add_argument("--settle", action="store_true", help="wait until nothing more happens first")
    commands["status"].add_argument("--mark", action="store_true", help="count afresh afterwards")
    commands["inventory"].add_argument("--user", default="repair-nodes", help="a role of the collection's, or operator")
    commands["playbook"].add_argument("step", choices=("create", "destroy"))
    commands["dump"].add_argument("path", type=os.path.abspath)
    return vars(parser.parse_args())


def connect():
    connection = socket.socket(socket.AF_UNIX)
    if connection.connect_ex(SOCKET) == 0:
        return connection
    connection.close()
    return None


def ask(command, **arguments):
    connection = connect()
    if not connection:
        sys.exit(f"no lab runs in {Path.cwd()}; start one with the command up")
    with connection:
        try:
            connection.sendall(json.dumps({"command": command, **arguments}).encode() + b"\n")
            answer = connection.makefile().read()
        except ConnectionError:
            answer = ""
    if not answer and command != "down":
        sys.exit(f"the lab has ended:\n{Path('lab.log').read_text()[-3000:]}")
    answer = json.loads(answer or "{}")
    if "error" in answer:
        sys.exit(answer["error"])
    return answer.get("result")


def detach(hours, upstream):
    """Returns at once. The socket already listens, so the first request waits for the lab."""
    from .server import serve

    Path(SOCKET).unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener, open("lab.log", "w") as log, open(os.devnull) as nothing:
        listener.bind(SOCKET)
        listener.listen()
        if os.fork():
            return
        os.setsid()
        for descriptor, file in enumerate((nothing, log, log)):
            os.dup2(file.fileno(), descriptor)
        serve(listener, Path.cwd(), hours, upstream)
    sys.exit()


def up(hours, **options):
    from .isolation import NotIsolatedError, require_isolation
    from .real import Upstream
    from .release import flavour_of
    from .scenarios import find

    upstream = {option: options.pop(option) for option in UPSTREAM_OPTIONS}
    try:
        find(options["scenario"])
        if options["release"]:
            flavour_of(options["release"])
        if Upstream.from_environment(**upstream):
            require_isolation()
    except (ValueError, NotIsolatedError) as error:
        sys.exit(str(error))
    running = connect()
    if running and any(upstream.values()):
        sys.exit("a lab already runs here; to change its real parts, stop it first")
    if running:
        running.close()
    else:
        detach(hours, upstream)
    ask("load", **options)
    print(Path.cwd() / "kubeconfig")


def shell():
    status = ask("status", settle=False, mark=False)
    collections, programs = PACKAGE.parent / ".build" / "collections", Path(sys.executable).parent
    print(f"# The lab runs {status['scenario']} on {status['release']}. After these lines, a NEXT works as printed.")
    print(f"export KUBECONFIG={shlex.quote(str(Path.cwd() / 'kubeconfig'))}")
    if collections.is_dir():  # the lab runs from a checkout of the collection
        print(f"export ANSIBLE_COLLECTIONS_PATH={shlex.quote(str(collections))}")
    print(f'export PATH={shlex.quote(str(programs))}:"$PATH" LC_ALL=C.UTF-8')
    print("unset K8S_AUTH_HOST $(env | grep -o '^K8S_AUTH_[A-Z_]*')")  # they would name another cluster
    print(shlex.join(["ansible-playbook", "unstick.mco.health_check", "-e", f"mco_ssh_config={status['ssh_config']}"]))


def inventory(user):
    return {"mco_clusters": {"hosts": {"lab": {**ask("variables", user=user), "lab_folder": str(Path.cwd())}}}}


def main():
    options = parse()
    command, folder = options.pop("command"), options.pop("dir")
    if command == "fetch":
        from .tools import fetch

        print(*fetch().values(), sep="\n")
    elif command == "playbook":
        print(PACKAGE / "molecule" / f"{options['step']}.yml")
    elif command == "scenarios":
        from .scenarios import SCENARIOS

        print(*(f"{name:28}{' '.join(recipe.flavours)}" for name, recipe in SCENARIOS.items()), sep="\n")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        if command == "up":
            up(**options)
        elif command == "shell":
            shell()
        elif command != "down" or connect():
            result = inventory(**options) if command == "inventory" else ask(command, **options)
            if result is not None:
                print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
