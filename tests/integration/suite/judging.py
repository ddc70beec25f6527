"""Runs a case, and holds it to what every case must show."""

import contextlib

from tests.integration.calls import CONSENT
from tests.integration.config_cases import in_force, owners, paused, targets
from tests.integration.nodes import operate
from tests.integration.proof.cases import leftovers
from tests.integration.suite import acts
from tests.integration.suite.config_faults import bare_cluster
from unstick_mco_lab import reactions
from unstick_mco_lab.cluster import CONTROLLER


def run_case(lab, release, case, killer, measures):
    """Adds to `measures` each run's reboots, before it judges them."""
    follows = lab.scenario is case.cluster and lab.release.minor == release
    lab.scenario = None
    if not follows:
        case.cluster.load(lab, release)
    lab.mark()
    case.disturb(lab)
    paused_by_others, before = _paused_by_others(lab, case), (owners(lab), targets(lab))

    with bare_cluster(lab) if case.bare else contextlib.nullcontext():
        if case.module:
            result = _repair(lab, case, killer, measures)
        else:
            acts.await_done(lab)
            measures.append({"run": None, "predicted": None, "reboots": sum(lab.reboots().values())})
        _assert_sound(lab, paused_by_others)
        _assert_idle(lab, case.module or "remediate", case.options)
    _assert_no_alarm(lab, paused_by_others)
    for pool, settings in case.settings.items():
        found = in_force(lab, pool)
        assert {key: found.get(key) for key in settings} == settings, owners(lab)

    if case.undo is True or (case.undo and case.undo.holds(lab)):
        _undo(lab, result["run_id"], measures)
        assert (owners(lab), targets(lab)) == before
    case.finish(lab)
    lab.scenario = case.cluster


def _paused_by_others(lab, case):
    return paused(lab) - set(case.options.get("unpause", ()))


def _repair(lab, case, killer, measures):
    """With no more consent than health_check asks for."""
    paused_by_others = _paused_by_others(lab, case)
    report = acts.diagnose(lab, **case.options)
    assert acts.findings(report, case.finds), report["findings"]
    plan, options = report["plan"], dict(case.options)
    if case.module == "remediate":
        options["approved_plan"] = plan["digest"]
    predicted = _preview(lab, case.module, options)
    # The plan's total also counts a repair that is only offered, such as lifting someone's pause.
    asked = [repair for repair in plan["repairs"] if not any(hold["warning"] for hold in repair["holds"])]
    assert (predicted, len(_nodes_of(plan["repairs"]))) == (_nodes_of(asked), plan["reboots"]), (predicted, plan)

    start = _configs(lab)
    if case.killed:
        consent = {"max_reboots": len(predicted), "recheck_after": 1, "ssh_config": str(lab.machines.ssh_config)}
        assert killer.run(case.module, {**options, **consent}, case.killed) is None, "the run was not killed"
        assert _leftovers(lab)
    result = _run(lab, case.module, options, predicted)
    # A daemon may have finished a killed run's work by itself.
    assert result["changed"] or case.killed
    _assert_cost(lab, case.module, predicted, start, measures, case.upper_bound)
    if {repair["stage"] for repair in plan["repairs"]} == {"config"}:
        assert _nonzero(lab.machines.updates()) == dict.fromkeys(predicted, 1)
    # A run counts the reboots that it sees, by the kubelets' boot ids.
    if not case.killed and not case.bare:
        assert result["report"]["run"]["reboots"] == sum(lab.reboots().values())
    _assert_healthy(result["report"], paused_by_others)
    return result


def _undo(lab, run_id, measures):
    options, start = {"run_id": run_id}, _configs(lab)
    predicted = _preview(lab, "undo", options)
    assert _run(lab, "undo", options, predicted)["changed"]
    _assert_cost(lab, "undo", predicted, start, measures)
    assert _nonzero(lab.machines.updates()) == dict.fromkeys(predicted, 1)
    _assert_sound(lab, set())
    _assert_idle(lab, "undo", options)
    assert acts.run("node_drift_info", lab)["drifted"] == []


def _preview(lab, module, options):
    """The nodes that --check names. It may touch neither the API nor a host."""
    lab.mark()
    result = acts.run(module, lab, check_mode=True, **CONSENT, **options)
    assert result["changed"], f"{result.get('msg')}: {operate.holds(result)}"
    assert (lab.writes(), [route for machine in lab.machines for route in machine.sessions]) == ([], [])
    return _nodes_of(result["report"]["run"]["repairs"])


def _run(lab, module, options, predicted):
    result = acts.run(module, lab, max_reboots=len(predicted), allow_control_plane=True, **options)
    assert not result.get("msg"), (result["msg"], result["report"]["plan"])
    reactions.await_rendering(lab)
    return result


def _assert_cost(lab, module, predicted, start, measures, upper_bound=""):
    """A plan also counts a node that takes another config with a drain or a reload alone."""
    rebooted = _nonzero(lab.reboots())
    reloaded = {name for name, config in _configs(lab).items() if config != start[name]} - set(rebooted)
    measures.append(
        {"run": module, "predicted": len(predicted), "reboots": sum(rebooted.values()), "reloads": len(reloaded)}
    )
    assert set(rebooted.values()) <= {1}, rebooted
    disrupted = {*rebooted, *reloaded}
    assert disrupted <= predicted if upper_bound else disrupted == predicted, (rebooted, reloaded, predicted)


def _configs(lab):
    """The config that each node last applied. A damaged record does not say, and the annotation then does."""
    configs = {machine.name: machine.annotation("currentConfig") for machine in lab.machines}
    for machine in lab.machines:
        with contextlib.suppress(ValueError):
            configs[machine.name] = machine.disk.current_config().name
    return configs


def _assert_sound(lab, paused_by_others):
    """By the lab's own account, each node is Done with a disk that equals its config, and the run left nothing."""
    waiting = [machine for machine in lab.machines if machine.name.rpartition("-")[0] in paused_by_others]
    problems = lab.problems()
    for machine in waiting:
        assert machine.annotation("state") == "Done"
        problems[machine.name] = machine.disk_problems(
            lab.api.get("MachineConfig", machine.annotation("currentConfig"))
        )
    assert _nonzero(problems) == {}
    # A single node is never drained.
    assert lab.machines.undrained_reboots() == {} or list(lab.reboots()) == ["master-0"]
    assert not any("Drain" in str(write.body) for write in lab.writes() if write.resource == "nodes")
    assert _leftovers(lab) == {f"{pool} is paused" for pool in paused_by_others}


def _assert_idle(lab, module, options):
    lab.mark()
    again = acts.run(module, lab, **CONSENT, **options)
    assert (again["changed"], again.get("msg"), lab.writes()) == (False, None, []), again["report"]["plan"]


def _assert_no_alarm(lab, paused_by_others):
    """The drift check reads every disk, and nothing has moved since the second run began."""
    report = acts.diagnose(lab, check_drift=True)
    _assert_healthy(report, paused_by_others)
    assert [item for item in report["skipped"] if item["rule"] == "node_config_drift"] == []
    assert acts.findings(report, "node_config_drift") == []
    assert all(machine.sessions for machine in lab.machines)
    assert _nonzero(lab.reboots()) == {}


def _assert_healthy(report, paused_by_others):
    assert {item["rule"] for item in acts.findings(report)} <= ({"pool_paused"} if paused_by_others else set()), report[
        "findings"
    ]
    assert paused_by_others or report["status"] == "healthy", (
        f"{report['status']} {report['error']} {report['in_progress']} {report['findings']}"
    )


def _leftovers(lab):
    return set(leftovers(lab)) - {f"the Lease {CONTROLLER}"}


def _nodes_of(repairs):
    return {name for repair in repairs for name in repair["reboots"]}


def _nonzero(by_node):
    return {name: value for name, value in by_node.items() if value}
