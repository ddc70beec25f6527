"""What a case is, and the cluster that it starts from."""

from typing import Callable, NamedTuple

from tests.integration.suite import acts, facts
from unstick_mco_lab import reactions
from unstick_mco_lab.scenarios import HOUR, nothing


class Cluster(NamedTuple):
    nodes: dict
    # Runs before the nodes join, so that the cluster's history costs no rollouts.
    configure: Callable = nothing

    def load(self, lab, release):
        lab.install(release, self.nodes)
        with lab.hurried():
            self.configure(lab)
            for pool in {"master", "worker", *self.nodes}:
                # Up to 4.6 a config that changed its owner is rendered only at the pool's next event.
                lab.api.patch("MachineConfigPool", pool, {"metadata": {"annotations": {"example.com/ready": ""}}})
            stopped = reactions.stale_sources(lab) if facts.STALE_SOURCE_STOPS_RENDERING.holds(lab) else ()
            reactions.await_rendering(lab, but=stopped)
            lab.join(self.nodes)
            acts.await_done(lab)
        lab.age(HOUR)


class Case(NamedTuple):
    # Cases that name the same object follow each other on it, for as long as they pass.
    cluster: Cluster
    # The rule of a finding that health_check must report before the repair.
    finds: str = ""
    # None where a person has to act. `disturb` then plays the whole incident, with its own assertions.
    module: object = "remediate"
    disturb: Callable = nothing
    options: dict = {}  # noqa: RUF012
    needs: tuple = ()

    # Why the prediction may name a node that neither reboots nor takes another config.
    upper_bound: str = ""
    # Given the moment and the write, whether to kill the first run there.
    killed: object = None
    # Whether the product sees only the MCO's own objects.
    bare: bool = False
    # Whether the run is undone afterwards: always, or where this fact holds.
    undo: object = False

    # Per pool, the settings that must be in force afterwards.
    settings: dict = {}  # noqa: RUF012
    # Runs at the end, with further assertions, and leaves the cluster fit for the next case.
    finish: Callable = nothing
