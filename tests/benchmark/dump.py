"""health_check on a large must-gather, against a plain decompression pass plus Ansible's start-up.

python -m tests.benchmark.dump [--size MB] [--runs N]
"""

import argparse
import gzip
import io
import json
import os
import random
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from plugins.module_utils._kube import kinds
from tests.shared_data import ROOT
from tests.unit.builders import cluster_version, machine_config, node, obj, pool
from tests.unit.sources.dumps import samples

MOST_RATIO, MOST_MB = 1.5, 300
WORKERS, RENDERED, NAMESPACES, PODS_EACH = 24, 40, 70, 12
PING = "- hosts: localhost\n  gather_facts: false\n  tasks:\n    - ansible.builtin.ping:\n"
DECOMPRESS = "import gzip, sys\nfile = gzip.open(sys.argv[1])\nwhile file.read(1 << 20): pass"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def cluster(rng):
    """A healthy cluster, with configs and nodes of about the real size."""
    objects = [cluster_version("4.16.3"), obj(kinds.CONTROLLER_CONFIG, "machine-config-controller")]
    files = {f"/etc/file-{number}": rng.randbytes(1000).hex() for number in range(50)}
    images = [{"names": [f"quay.io/release@sha256:{rng.randbytes(32).hex()}"], "sizeBytes": 1} for _ in range(50)]
    for role, size in (("master", 3), ("worker", WORKERS)):
        owner = pool(role, f"rendered-{role}-0", sources=[f"00-{role}"])
        objects += [owner, machine_config(f"00-{role}", role, files)]
        objects += [machine_config(f"rendered-{role}-{n}", files=files, owner=owner) for n in range(RENDERED // 2)]
        for number in range(size):
            machine = node(f"{role}-{number}", role, f"rendered-{role}-0")
            machine["status"]["images"] = images
            objects += [machine, pod(f"machine-config-daemon-{role}{number}", f"{role}-{number}")]
    return [*objects, pod("machine-config-controller-1", "master-0")]


def pod(name, node_name, namespace=kinds.MCO_NAMESPACE):
    built = samples.pod(name, node_name, namespace)
    built["spec"]["containers"] = [{"name": "main", "env": [{"name": f"V{n}", "value": name} for n in range(120)]}]
    built["status"] = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    return built


def log_text(rng):
    """4 MB that compress about ten to one, as real logs do."""
    names = [rng.randbytes(5).hex() for _ in range(40)]
    lines = (
        f"2026-01-05T03:{n // 600 % 60:02}:{n // 10 % 60:02}.{rng.randrange(10**9):09}Z I0105 03:00:00.000000       1 "
        f"controller.go:{rng.randrange(100, 110)}] Successfully synced the deployment openshift/{rng.choice(names)} "
        "after a change to its replica set, and requeued it\n"
        for n in range(22_000)
    )
    return "".join(lines).encode()


def must_gather_files(size):
    rng = random.Random(1)
    objects = cluster(rng)
    files = samples.must_gather(objects)
    logs = [samples.log_path(item["metadata"]["name"]) for item in samples.of_kind(objects, kinds.POD)]
    for namespace in (f"openshift-{number}" for number in range(NAMESPACES)):
        pods = [pod(f"app-{number}", "worker-0", namespace) for number in range(PODS_EACH)]
        files |= samples.tree([*pods, obj(kinds.DISRUPTION_BUDGET, "app", namespace=namespace)], samples.IMAGE)
        folder = f"{samples.IMAGE}namespaces/{namespace}"
        files |= {f"{folder}/other/kind-{number}.yaml": b"items: []\n" for number in range(20)}
        for number, item in enumerate(pods):
            files[f"{folder}/pods/app-{number}/app-{number}.yaml"] = samples.to_yaml(item)
            for container in ("main", "proxy"):
                path = f"{folder}/pods/app-{number}/{container}/{container}/logs"
                files |= {f"{path}/previous.log": b"", f"{path}/previous.insecure.log": b""}
                logs.append(f"{path}/current.log")
    yield from files.items()
    text, each = log_text(rng), max(0, size - sum(map(len, files.values()))) // len(logs)
    text *= each // len(text) + 2
    for path in logs:
        start = rng.randrange(len(text) - each)
        yield path, text[start : start + each]


def build(path, size):
    with (
        gzip.open(path, "wb", compresslevel=6) as packed,
        tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive,
    ):
        for name, data in must_gather_files(size):
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
        return len(archive.getmembers())


def measure(command, folder):
    """Of the whole process and its children. Memory is that of the largest."""
    environment = {"ANSIBLE_COLLECTIONS_PATH": str(folder), "LC_ALL": "C.UTF-8"}
    with open(folder / "output", "w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{output.read()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def compare(archive, folder, runs):
    playbook = str(Path(sys.executable).with_name("ansible-playbook"))
    (folder / "ansible_collections/unstick").mkdir(parents=True)
    (folder / "ansible_collections/unstick/mco").symlink_to(ROOT)
    (folder / "ping.yml").write_text(PING)
    variables = json.dumps({"mco_source": str(archive), "mco_report_dir": str(folder), "mco_fail_on": "never"})
    commands = {
        "decompression": [sys.executable, "-c", DECOMPRESS, str(archive)],
        "one ping": [playbook, "ping.yml"],
        "health_check": [playbook, "unstick.mco.health_check", "-e", variables],
    }
    # In turns, so that other load on the machine falls on all three alike.
    rounds = [{name: measure(command, folder) for name, command in commands.items()} for _ in range(runs)]
    report = json.loads((folder / "localhost.json").read_text())
    if report["status"] == "unknown" or len(report["nodes"]) != WORKERS + 3:
        sys.exit(f"the must-gather was not read in full: {report.get('error')}")
    return {name: Cost(*map(statistics.median, zip(*(costs[name] for costs in rounds)))) for name in commands}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmark.dump", description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=1000, help="of the unpacked must-gather, in MB")
    parser.add_argument("--runs", type=int, default=15, help="medians are over this many runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch) / "must-gather.tar.gz"
        # A child's peak memory starts at its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as builder:
            files = builder.submit(build, archive, options.size * 10**6).result()
        print(f"{options.size} MB in {files} files, {archive.stat().st_size / 1e6:.0f} MB as tar.gz", flush=True)
        costs = compare(archive, Path(scratch), options.runs)
    for name, cost in costs.items():
        print(f"{name:14} {cost.seconds:6.2f} s {cost.cpu_seconds:6.2f} CPU s {cost.megabytes:5.0f} MB")
    plain, ping, check = costs.values()
    ratio = (check.seconds - ping.seconds) / plain.seconds
    cpu_ratio = (check.cpu_seconds - ping.cpu_seconds) / plain.cpu_seconds
    print(f"beyond start-up: {ratio:.2f} times the decompression ({cpu_ratio:.2f} in CPU time); at most {MOST_RATIO}")
    print(f"memory: {check.megabytes:.0f} MB; under {MOST_MB}")
    return 0 if ratio <= MOST_RATIO and check.megabytes < MOST_MB else 1


if __name__ == "__main__":
    sys.exit(main())
