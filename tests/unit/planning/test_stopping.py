"""Whether a pool may be unpaused, at each state in which a batch can fail."""

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._diagnosis.diagnose import Judge
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.pools import PAUSED_BY
from plugins.module_utils._planning.repair import Repair, Stage
from plugins.module_utils._planning.steps import Create, with_value
from plugins.module_utils._planning.stopping import Progress, harm_of_unpausing
from plugins.module_utils._subjects.catalogue import RULES
from tests.unit.builders import ago, machine_config
from tests.unit.mco.render.clusters import REGISTRIES_CONF, after, edited, kubelet_config, with_file
from tests.unit.subjects.custom_configs.histories import history, rewritten, upgraded

_SETTLED = history("4.20.2", kubelet_config("pods", "worker", maxPods=300))
_WORKER = with_value(edited(_SETTLED.pools["worker"], paused=True), ["metadata", "annotations", PAUSED_BY], "run")
START = _SETTLED.changed([_WORKER])
IMAGE = edited(START.image, registrySources={"insecureRegistries": ["plain.example.com"]})
OWNER = kubelet_config("logs", "worker", containerLogMaxFiles=7)
FATAL = machine_config("99-zz", "worker", {REGISTRIES_CONF: "[[registry]]\ninsecure = true\n"})
DELETING = rewritten(START, kinds.KUBELET_CONFIG, "pods", ["metadata", "deletionTimestamp"], ago(5))


def harm(cluster, *left, changed_inputs=True):
    repair = Repair("role", "key", Stage.CONFIG, "", steps=tuple(map(Create.of, left)))
    earlier, progress = START.pools["worker"].target, Progress(changed_inputs, [repair])
    return harm_of_unpausing(cluster, Judge(Options(), RULES), cluster.pools["worker"], earlier, progress)


def test_a_restart_that_changed_nothing_harms_no_pool():
    assert harm(upgraded(START, "99-worker-generated-registries"), OWNER, changed_inputs=False) == ""


@pytest.mark.parametrize(
    ("cluster", "left", "told"),
    [
        pytest.param(START.changed([IMAGE]), [], "", id="one write, not rendered"),
        pytest.param(after(START, IMAGE, OWNER), [], "", id="all rendered"),
        pytest.param(START, [OWNER], "", id="what is written changes no file"),
        pytest.param(after(START, IMAGE), [OWNER], "only a part", id="half written"),
        pytest.param(START.changed([IMAGE, OWNER]), [], "not yet handled", id="two writes, not handled"),
        pytest.param(START.changed([IMAGE, with_file("50-x")]), [], "does not list 50-x", id="two renders to come"),
        pytest.param(after(START, IMAGE).changed([OWNER]), [], "its target has moved", id="half rendered"),
        pytest.param(DELETING, [], "yet to delete", id="a deletion hangs"),
        pytest.param(START.changed([FATAL]), [], "99-zz", id="the gate"),
    ],
)
def test_a_pool_stays_paused_only_for_a_harm_that_is_named(cluster, left, told):
    found = harm(cluster, *left)
    assert told in found and bool(found) == bool(told)
