"""health_check on a large cluster and on a fleet, against plain playbooks, and on ten times the nodes.

python -m tests.benchmark.live [--runs N] [--only large|fleet|latency|growth]
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.benchmark import large
from tests.benchmark.dump import PING, Cost, measure
from tests.integration.proof.proxy import Proxy
from tests.shared_data import ROOT
from unstick_mco_lab import Lab
from unstick_mco_lab.kinds import KINDS, MCO_NAMESPACE

PLAYBOOK = str(Path(sys.executable).with_name("ansible-playbook"))
ANSIBLE = "ansible==12.3.0"  # for its copy of kubernetes.core
CLUSTERS, FORKS = 50, 10
LATENCY = 0.05
# A short run varies by more than the difference that is asked about, so it gets this many times the rounds.
SHORT = 7
USUAL_KINDS = (
    "MachineConfigPool Node MachineConfig KubeletConfig ContainerRuntimeConfig ControllerConfig Image Proxy "
    "ClusterVersion ClusterOperator DaemonSet"
)
# In a process of its own, since the measuring one has to stay small.
ARTIFACT_SIZE = """
import json, sys
from plugins.plugin_utils._reports.fleet import summary_of
print(len(json.dumps(summary_of(json.load(open(sys.argv[1])), "host"))))
"""
_held = contextlib.ExitStack()


def start_lab(folder, part):
    """Runs in a process of its own: a child's peak memory starts at its parent's, so the measuring one stays small."""
    lab = _held.enter_context(Lab())
    if part == "large":
        sizes = large.load(lab)
        print(", ".join(f"{size / 1e6:.0f} MB of {kind}s" for kind, size in sizes.items()), flush=True)
    elif part == "latency":
        return start_far_lab(lab.load("healthy", "4.20"), folder)
    elif part == "fleet":
        lab.load("healthy", "4.6").freeze()
    else:
        large.write_troubled_dumps(lab.load("healthy", "4.20", nodes=large.SEED_NODES), folder)
    return str(lab.tier_kubeconfigs["diagnose"]), str(lab.kubeconfig)


def start_far_lab(lab, folder):
    """The variables that reach the lab through a proxy that is quick, and through one that delays every request."""
    lab.freeze()
    near, far = (_held.enter_context(Proxy(lab, Path(tempfile.mkdtemp(dir=folder)))) for _ in range(2))

    def delay(exchange):
        with (folder / "requests.log").open("a") as log:
            print(exchange.path, file=log)
        time.sleep(LATENCY)

    far.rule = delay
    return [{f"mco_{name}": value for name, value in proxy.connection.items()} for proxy in (near, far)]


def stop_lab():
    _held.close()


def kubernetes_core():
    """Unpacked under .build, so that it is in no environment that the tests use."""
    folder = ROOT / ".build" / "bench"
    if not (folder / "ansible_collections" / "kubernetes").exists():
        download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.12", ANSIBLE]
        subprocess.run([sys.executable, "-m", "pip", *download, "--dest", folder], check=True)
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            wheel.extractall(folder, [name for name in wheel.namelist() if "collections/kubernetes/core/" in name])
    return folder / "ansible_collections" / "kubernetes"


def usual_playbook(kubeconfig):
    def task(kind):
        namespace = {"namespace": MCO_NAMESPACE} if KINDS[kind].namespaced else {}
        options = {"kubeconfig": kubeconfig, "api_version": KINDS[kind].api_version, "kind": kind, **namespace}
        return {"kubernetes.core.k8s_info": options, "register": kind.lower()}

    return json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": list(map(task, USUAL_KINDS.split()))}])


def health_check(folder, *arguments, **variables):
    variables = json.dumps({"mco_report_dir": str(folder / "out"), "mco_fail_on": "never", **variables})
    return [PLAYBOOK, "unstick.mco.health_check", "-e", variables, *arguments]


def medians(commands, folder, runs):
    """In turns, so that other load on the machine falls on all alike."""
    rounds = [{name: measure(command, folder) for name, command in commands.items()} for _ in range(runs)]
    costs = {name: Cost(*map(statistics.median, zip(*(each[name] for each in rounds)))) for name in commands}
    for name, cost in costs.items():
        print(f"{name:28} {cost.seconds:6.2f} s {cost.cpu_seconds:6.2f} CPU s {cost.megabytes:5.0f} MB", flush=True)
    return costs.values()


def expect(path, **wanted):
    """A run that read less than everything would be quick."""
    report = json.loads(path.read_text())
    found = {key: len(report[key]) if isinstance(report[key], list) else report[key] for key in wanted}
    if found != wanted:
        sys.exit(f"{path.name} should have {wanted}, but has {found}: {report.get('error')}")


def ratio(cost, other):
    return f"{cost.seconds / other.seconds:.2f} ({cost.cpu_seconds / other.cpu_seconds:.2f} in CPU time)"


def large_cluster(folder, kubeconfig, admin, runs):
    (folder / "ansible_collections" / "kubernetes").symlink_to(kubernetes_core())
    (folder / "usual.yml").write_text(usual_playbook(admin))
    commands = {"one ping": [PLAYBOOK, "ping.yml"], "health_check": health_check(folder, mco_kubeconfig=kubeconfig)}
    ping, check = medians(commands, folder, SHORT * runs)
    (usual,) = medians({"one k8s_info task per kind": [PLAYBOOK, "usual.yml"]}, folder, runs)
    expect(folder / "out" / "localhost.json", status="healthy", nodes=large.NODES)
    yield f"k8s_info / health_check: {ratio(usual, check)}; at least 10", usual.seconds >= 10 * check.seconds
    yield f"health_check / ping: {ratio(check, ping)}; at most 1.25", check.seconds <= 1.25 * ping.seconds
    yield f"memory: {check.megabytes:.0f} MB; at most 120", check.megabytes <= 120


def fleet(folder, kubeconfig, admin, runs):
    shared = {"mco_kubeconfig": kubeconfig, "ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    hosts = {f"cluster-{number}": {} for number in range(CLUSTERS)}
    (folder / "hosts.json").write_text(json.dumps({"mco_clusters": {"hosts": hosts, "vars": shared}}))
    (folder / "ping-all.yml").write_text(PING.replace("localhost", "all"))
    arguments = ("-i", "hosts.json", f"--forks={FORKS}")
    commands = {
        f"ping of {CLUSTERS} hosts": [PLAYBOOK, "ping-all.yml", *arguments],
        f"health_check of {CLUSTERS} clusters": health_check(folder, *arguments),
    }
    ping, check = medians(commands, folder, runs)
    expect(folder / "out" / "fleet" / "index.json", status="healthy", clusters=CLUSTERS)
    yield f"health_check / ping: {ratio(check, ping)}; at most 1.5", check.seconds <= 1.5 * ping.seconds


def latency(folder, near, far, runs):
    commands = {
        "health_check": health_check(folder, **near),
        "with 50 ms for each request": health_check(folder, **far),
    }
    quick, slow = medians(commands, folder, SHORT * runs)
    expect(folder / "out" / "localhost.json", status="healthy")
    requests = len((folder / "requests.log").read_text().splitlines()) // (SHORT * runs)
    trips = (slow.seconds - quick.seconds) / LATENCY
    yield f"{requests} requests cost {trips:.0f} round trips; at most 12", trips <= 12


def growth(folder, kubeconfig, admin, runs):
    for what, size, status in (("nodes", large.NODES, "stuck"), ("configs", large.CONFIGS, "at_risk")):
        sizes = (size, 10 * size)
        checks = {
            f"dump of {each} {what}": health_check(folder, mco_source=f"{each}-{what}.json", mco_cluster_name=str(each))
            for each in sizes
        }
        small, big = medians(checks, folder, runs)
        reports = [folder / "out" / f"{each}.json" for each in sizes]
        expect(reports[1], status=status)
        factors = {
            "time": big.seconds / small.seconds,
            "memory": big.megabytes / small.megabytes,
            "report size": reports[1].stat().st_size / reports[0].stat().st_size,
        }
        yield from (
            (f"{name} at ten times the {what}: {more:.2f}; at most 11", more <= 11) for name, more in factors.items()
        )
        artifact = int(subprocess.check_output([sys.executable, "-c", ARTIFACT_SIZE, reports[1]], cwd=ROOT))
        yield f"artifact of {sizes[1]} {what}: {artifact // 1000} KB; under 1000", artifact < 1e6


PARTS = {"large": large_cluster, "fleet": fleet, "latency": latency, "growth": growth}


def run_part(part, runs):
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as keeper:
        folder = Path(scratch)
        (folder / "ansible_collections" / "unstick").mkdir(parents=True)
        (folder / "ansible_collections" / "unstick" / "mco").symlink_to(ROOT)
        (folder / "ping.yml").write_text(PING)
        try:
            verdicts = list(PARTS[part](folder, *keeper.submit(start_lab, folder, part).result(), runs))
        finally:
            keeper.submit(stop_lab).result()
    for line, met in verdicts:
        print(line if met else f"{line}: MISSED", flush=True)
    return all(met for line, met in verdicts)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmark.live", description=__doc__.splitlines()[0])
    parser.add_argument(
        "--runs", type=int, default=3, help=f"the number of rounds; short cases get {SHORT} times as many"
    )
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    met = [run_part(part, options.runs) for part in PARTS if options.only in (None, part)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
