"""One lab: a control plane, the stand-ins that run on it, and what a test asks of them."""

from __future__ import annotations

import contextlib
import tempfile
import time
from pathlib import Path

from . import cluster, crds, rbac, scenarios
from .api import Cache
from .controller.rollout import is_done, is_ready
from .controller.standin import StandInController
from .controlplane import LAB_USER, PRODUCT_USER, ControlPlane
from .dump import write_must_gather
from .isolation import require_isolation
from .kube import GarbageCollector, sync_disruption_budgets
from .loop import Loop
from .nodes import Machines
from .objects import annotation, generated_by, name_of, new, target_of
from .operators import Operator
from .process import poll
from .real import RealController, Unsupported, Upstream
from .release import FLAVOURS, LATE_PATCH, NEW, OLD, flavour_of
from .reporter import Reporter
from .store import Store
from .workloads import WorkloadControllers

OUTCOMES = ("MachineConfig", "MachineConfigPool", "Node", "Pod", "DaemonSet", "ControllerConfig")
INPUTS = ("KubeletConfig", "ContainerRuntimeConfig", "Image", "Proxy", "PodDisruptionBudget")
RELEASES = {OLD: OLD, NEW: "4.14 and later"}


class Lab:
    """Use as a context manager. `upstream` defaults to what the MCO_LAB_* variables say."""

    def __init__(self, folder=None, upstream=None):
        self.folder = folder and Path(folder).resolve()
        self.upstream = upstream or Upstream.from_environment()
        self.scenario = self.release = None
        self._cleanup = contextlib.ExitStack()

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self._cleanup.close()
            raise
        return self

    def __exit__(self, *exception):
        self._cleanup.close()

    @property
    def flavour(self):
        return self.release.flavour

    def kubeconfig_for(self, user, certificate=False):
        return self.plane.kubeconfig_for(user, certificate)

    def load(self, scenario="healthy", release=None, nodes=None):
        """Replace the cluster with a settled scenario. `release` is "4.14", say. `nodes` maps each pool to its size."""
        recipe = scenarios.find(scenario)
        release = release or (self.controller.minor if self.upstream else recipe.flavours[-1])
        if flavour_of(release) not in recipe.flavours:
            raise Unsupported(f"{scenario} exists only on {' and '.join(map(RELEASES.get, recipe.flavours))}")
        nodes = recipe.nodes if nodes is None else nodes
        self.install(release, nodes, recipe.version)
        with self.hurried():
            recipe.configure(self)
            self._await_rendering()
            self.join(nodes)
            self.settle()
            if recipe.disturb is not scenarios.nothing:
                recipe.disturb(self)
                self.settle()
            if recipe.age:
                self.age(recipe.age)
        self.scenario = scenario
        self.mark()
        return self

    def install(self, release, nodes, version=None):
        """The first half of `load`: a new cluster whose pools are rendered, and have no nodes yet."""
        flavour = flavour_of(release)
        if self.upstream and release == self.controller.flavour:
            release = self.controller.minor  # a test for a flavour suits each of its releases
        version = version or (not self.upstream and FLAVOURS.get(release)) or f"{release}.{LATE_PATCH}"
        with self.lock:
            self._wipe()
            self._install(self.controller.release_for(flavour, version), nodes)
        with self.hurried():
            self._await_controller()

    def join(self, nodes):
        """The second half. Nodes are installed with their pool's target, so a scenario's history costs no rollouts."""
        with self.lock:
            for pool, size in nodes.items():
                target = target_of(self.cache.get("MachineConfigPool", pool))
                for name in (f"{pool}-{index}" for index in range(size)):
                    self.machines.add(name, cluster.node_labels(pool), target)
                    self._pool_of[name] = pool

        def daemons_to_start():
            return not any(machine.daemon and machine.daemon.starting for machine in self.machines)

        if self.machines.real:
            self.wait_for(daemons_to_start, timeout=600)

    def mark(self):
        """Count reboots and requests from now."""
        self.machines.reset_counts()
        self.plane.audit.mark()

    def reboots(self):
        return self.machines.reboots()

    def requests(self):
        """Every request since the mark by a user other than the lab itself."""
        return self.plane.audit.requests()

    def writes(self):
        return [request for request in self.requests() if request.is_write]

    def target(self, pool):
        """The rendered MachineConfig that a pool points at."""
        return self.api.get("MachineConfig", target_of(self.api.get("MachineConfigPool", pool)))

    def problems(self):
        """For each node that is not Done, Ready and truly on its pool's target: what is wrong with it."""
        found = {}
        for name, pool in self._pool_of.items():
            node, target = self.api.get("Node", name), self.target(pool)
            if node and target:
                finished = is_done(node) and is_ready(node) and annotation(node, "currentConfig") == name_of(target)
                unfinished = [] if finished else [f"not Done, Ready and schedulable on {name_of(target)}"]
                found[name] = unfinished + self.machines[name].disk_problems(target)
        return {name: problems for name, problems in found.items() if problems}

    def wait_for(self, predicate, timeout=180):
        """The first true value of `predicate()`."""
        what = getattr(predicate, "__name__", "a condition")
        return poll(lambda: self._loop.check() or predicate(), what, timeout, interval=0.1)

    def settle(self, timeout=600):
        """Wait until nothing more happens, even when everything that keeps failing is tried again."""
        before = None
        self.machines.await_retries()
        while True:
            poll(self._is_still, "the lab to settle", timeout)
            with self.lock:
                if before == (outcome := self._outcome()) and not self.controller.busy:
                    return
                before = outcome
                self.controller.retry_now()
                self._loop.turn(resync=True)

    def restart_controller(self):
        with self.lock:
            self.controller.start(self.release)
            self._loop.changed_at = time.monotonic()

    def upgrade(self, version=None):
        """Start an upgrade: another controller hash and OS image. Follow it with `settle()`."""
        with self.lock:
            self._run(self.controller.release_for(self.flavour, version or self.release.next_version))
        if not self.controller.frozen:
            self._await_controller()

    def age(self, seconds):
        """Move every timestamp into the past, as if nothing had happened for that long."""
        with self.lock:
            self._store.age(seconds)
            poll(self.cache.caught_up, "the cache")
            self.controller.age(seconds)
            self.reporter.age(seconds)
            self._loop.turn(resync=True)

    def freeze(self):
        """Stop every stand-in until the next `load`, so that only the API server is at work."""
        with self.lock:
            self._loop.tickers, self._loop.syncers = [], []
            self.controller.stop()
            if self.machines.real:
                self.machines.stop_daemons()

    def dump(self, path):
        with self.lock:
            write_must_gather(self.api, self.controller.log(), Path(path))
        return Path(path)

    @contextlib.contextmanager
    def hurried(self):
        """The stand-in controller waits less. Good for setting up; it hides races."""
        usual = getattr(self.controller, "delay", 0)
        self.controller.delay = usual / 10
        try:
            yield
        finally:
            self.controller.delay = usual

    def _start(self):
        cleanup = self._cleanup
        if self.upstream:
            require_isolation()
        self.folder = self.folder or Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mco-lab-")))
        self.plane = ControlPlane(self.folder / "control-plane")
        cleanup.callback(self.plane.stop)
        self.plane.start()
        self.api, self.kubeconfig = self.plane.api, self.kubeconfig_for(PRODUCT_USER)
        self.tier_kubeconfigs = {tier: self.kubeconfig_for(tier) for tier in rbac.TIERS}
        cleanup.callback(self.api.close)
        self._store = Store(self.plane.etcd_url)
        crds.install(self.api, self.upstream.definitions() if self.upstream else ())
        for namespace in cluster.NAMESPACES:
            self.api.create(new("Namespace", namespace))
        self.cache = cleanup.enter_context(contextlib.closing(Cache(self.api, self._store)))
        self.controller = (
            RealController(self.upstream, self.plane) if self.upstream else StandInController(self.api, self.cache)
        )
        cleanup.callback(self.controller.stop)
        self.machines = cleanup.enter_context(contextlib.closing(Machines(self.api, self.cache, self.folder)))
        if self.upstream and self.upstream.daemon:
            self.machines.use_real_daemon(self.upstream.daemon, self.kubeconfig_for(LAB_USER))
        self.machines.controller_log = self.controller.log
        self.workloads = WorkloadControllers(self.plane)
        cleanup.callback(self.workloads.stop)
        self._pool_of = {}
        self._loop = Loop(self.cache)
        self.lock = self._loop.lock
        cleanup.callback(self._loop.stop)

    def _wipe(self):
        self.freeze()
        self.workloads.stop()
        self.controller.reset()
        self._store.wipe()
        rbac.grant(self.api)
        poll(self.cache.caught_up, "the cache")
        self.machines.clear()
        self.scenario, self._pool_of = None, {}

    def _install(self, release, nodes):
        crds.refuse_both_registry_lists(self.api, release.number >= (4, 19))
        self.operator = Operator(self.api, self.cache, release, self.restart_controller)
        self.collector = GarbageCollector(self.api, self.cache)
        self.reporter = Reporter(self.api, self.cache, release)
        objects = cluster.base_objects(release, nodes)
        for obj in self.controller.add_prerequisites(objects) if self.upstream else objects:
            self.api.create(obj)
        self._run(release)
        self._loop.tickers = [self.controller.tick, self.machines.tick]
        self._loop.syncers = [
            self.operator.sync,
            self.collector.sync,
            self.reporter.sync,
            lambda: self.workloads.running or sync_disruption_budgets(self.api, self.cache),
        ]

    def _run(self, release):
        self.controller.stop()
        self.release = self.operator.release = self.reporter.release = self.machines.release = release
        self.operator.sync_controller_config()
        self.reporter.report_version()
        self.controller.start(release)

    def _await_controller(self):
        def controller_to_start():
            current = generated_by(self.cache.get("MachineConfig", "01-worker-kubelet")) == self.release.controller_hash
            return current and all(map(target_of, self.cache.list("MachineConfigPool")))

        self.wait_for(controller_to_start, timeout=600)

    def _await_rendering(self):
        """With no nodes only the MachineConfigs matter. The real controller takes longer over the pools' status."""
        if not self.upstream:
            self.settle()
            return
        seen, since = None, None

        def rendering_to_end():
            nonlocal seen, since
            now = self._outcome(("MachineConfig", *INPUTS))
            seen, since = now, since if now == seen else time.monotonic()
            return time.monotonic() - since > self.controller.quiet_period and not self.controller.busy

        self.wait_for(rendering_to_end, timeout=600)

    def _is_still(self):
        self._loop.check()
        timing = self.machines.timing
        waits = 0 if self.machines.real else max(timing.retry, timing.reboot, timing.pull)
        quiet = self.controller.quiet_period + (0.2 + waits if self._pool_of else 0)
        with self.lock:
            self._loop.turn()
            rebooting = any(not machine.powered and not machine.faults.stays_off for machine in self.machines)
            busy = rebooting or self.controller.busy or self.machines.busy
            if busy or time.monotonic() - self._loop.changed_at < quiet:
                return False
            return self.cache.caught_up(INPUTS + OUTCOMES) and self._loop.synced and not self.controller.busy

    def _outcome(self, kinds=OUTCOMES):
        return [obj["metadata"]["resourceVersion"] for kind in kinds for obj in self.cache.list(kind)]
