"""Clusters that came to their state one write at a time, as the forecast tells it."""

from functools import cache

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.generators.generation import BUILD_ANNOTATION
from plugins.module_utils._mco.generators.generators import GENERATORS
from plugins.module_utils._mco.generators.ownership import all_owners
from plugins.module_utils._mco.generators.settings import name_of
from plugins.module_utils._mco.releases import parse_release
from plugins.module_utils._planning.plan import after_repairs
from plugins.module_utils._planning.steps import with_value
from plugins.module_utils._subjects.custom_configs import generated_rules, owner_rules
from plugins.module_utils._subjects.custom_configs.merge_repairs import plan_merges
from plugins.module_utils._subjects.custom_configs.orphan_repairs import plan_finalizers, plan_orphans
from plugins.module_utils._subjects.custom_configs.rewrite_repairs import plan_rewrites
from tests.unit.builders import POOL_LABEL, condition, obj
from tests.unit.mco.render.clusters import after, kubelet_config, rolled_out, settled
from tests.unit.product import diagnose, plan_for

OLD, NEW = "4.6.40", "4.20.2"
BOTH = (OLD, NEW)
NEXT_BUILD = "b" * 40
WORKER_CONFIG, MASTER_CONFIG = "99-worker-generated-kubelet", "99-master-generated-kubelet"
LOGS = {"containerLogMaxSize": "100Mi", "containerLogMaxFiles": 7}
PLANNERS = (plan_orphans, plan_finalizers, plan_merges, plan_rewrites)
CONSENT = {"max_reboots": 100, "allow_control_plane": True}
NOT_INFRA = {"matchExpressions": [{"key": POOL_LABEL + "infra", "operator": "DoesNotExist"}]}


def history(version, *objects):
    cluster = _installed(version)
    for item in objects:
        cluster = after(cluster, item)
    return rolled_out(cluster)


@cache
def _installed(version):
    """Up to 4.5 every source speaks Ignition 2."""
    if parse_release(version) >= (4, 6):
        return settled(version)
    sources = []
    for source in settled(OLD).source_configs:
        files = [{"filesystem": "root", **file.entry} for file in source.files.values()]
        config = {**source.spec["config"], "ignition": {"version": "2.2.0"}, "storage": {"files": files}}
        sources.append(with_value(source.raw, ["spec", "config"], config))
    return settled(version, *sources)


def reserving(memory):
    return {"systemReserved": {"cpu": "500m", "memory": memory}}


def runtime_config(name, pool, **settings):
    selector = {"matchLabels": {POOL_LABEL + pool: ""}}
    return obj(kinds.RUNTIME_CONFIG, name, {"machineConfigPoolSelector": selector, "containerRuntimeConfig": settings})


def beside(config, **fields):
    return {**config, "spec": {**config["spec"], **fields}}


def rewritten(cluster, kind, name, path, value):
    """One field changed, with no controller reacting."""
    return cluster.changed([with_value(cluster.get(kind, name).raw, path, value)])


def incident_c(version):
    return history(
        version,
        kubelet_config("logrotation", NOT_INFRA, **LOGS),
        kubelet_config("set-allocatable", "worker", **reserving("13Gi")),
        kubelet_config("set-allocatable-master", "master", **reserving("5.5Gi")),
    )


def selector_moved(version, *earlier):
    cluster = history(version, *earlier, kubelet_config("burst", "master", kubeAPIBurst=7000))
    selector = {"matchLabels": {POOL_LABEL + "worker": ""}}
    moved = beside(cluster.get(kinds.KUBELET_CONFIG, "burst").raw, machineConfigPoolSelector=selector)
    return rolled_out(after(cluster, moved))


def orphaned(cluster, *names):
    """The owners vanish, and neither their finalizers nor the garbage collector act."""
    return cluster.changed(remove=[owner.ref for owner in all_owners(cluster) if owner.name in names])


def upgraded(cluster, *left_behind, age=3600):
    """A new controller has rewritten every source but these."""
    configs = [config for config in cluster.source_configs if config.controller_hash and config.name not in left_behind]
    put = [with_value(config.raw, ["metadata", "annotations", BUILD_ANNOTATION], NEXT_BUILD) for config in configs]
    conditions = [condition("TemplateControllerCompleted", age=age)]
    return cluster.changed([*put, with_value(cluster.controller_config.raw, ["status", "conditions"], conditions)])


def swept_by_an_upgrade():
    """The masters still run a config whose source the new controller has deleted."""
    cluster = upgraded(selector_moved(NEW))
    return cluster.changed(remove=[cluster.machine_configs[MASTER_CONFIG].ref])


def findings(cluster, **options):
    diagnosis = diagnose(cluster, Options(**options), (*owner_rules.RULES, *generated_rules.RULES))
    assert not diagnosis.error
    return {finding.id: finding for finding in diagnosis.findings}


def problems(cluster):
    return sorted(name for name, finding in findings(cluster).items() if finding.severity != "info")


def plan_of(cluster, planners=PLANNERS, **options):
    chosen = Options(**{**CONSENT, **options})
    return plan_for(cluster, chosen, planners)


def only_repair(cluster, planners=PLANNERS, **options):
    (repair,) = plan_of(cluster, planners, **options).repairs
    return repair


def repaired(cluster, planners=PLANNERS, **options):
    plan = plan_of(cluster, planners, **options)
    assert plan.repairs
    assert [repair.holds for repair in plan.repairs if repair.holds] == []
    for repair in plan.repairs:
        cluster = after_repairs(cluster, [repair])
    return cluster


def specs(cluster, section="kubeletConfig"):
    return {owner.name: owner.spec[section] for owner in all_owners(cluster) if section in owner.spec}


def in_force(cluster, pool, subject="kubelet"):
    found = GENERATORS[subject].read(cluster.machine_configs[cluster.pools[pool].target])
    return {name_of(key): value for key, value in found.items()}
