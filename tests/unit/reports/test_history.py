from plugins.module_utils._reports.history import history_of
from tests.unit.builders import ago, machine_config, node, pool
from tests.unit.diagnosis.clusters import HOURS, born, cluster, with_metadata, wrote

NAMES = [f"rendered-worker-{digit * 32}" for digit in "123"]
TRACKED = {"argocd.argoproj.io/tracking-id": "nodes:machineconfiguration.openshift.io/MachineConfig:ns/50-time"}


def story(target=NAMES[2], time_source=None, most=20, **spec):
    """A kernel argument came two hours ago, and a file one hour ago."""
    time = with_metadata(
        born(machine_config("50-time", "worker", {"/etc/chrony.conf": "a"}), 3605),
        annotations=TRACKED,
        managedFields=[wrote("argocd-controller", 3605, "spec")],
    )
    state = cluster(
        with_metadata(
            pool("worker", target, **spec),
            managedFields=[wrote("machine-config-controller", 60, "spec", "configuration")],
        ),
        *(node(f"w{number}", "worker", NAMES[2]) for number in range(3)),
        machine_config(NAMES[0]),
        born(machine_config(NAMES[1], kernelArguments=["quiet"]), HOURS),
        born(machine_config(NAMES[2], files={"/etc/chrony.conf": "a"}, kernelArguments=["quiet"]), 3600),
        born(machine_config("50-quiet", "worker", kernelArguments=["quiet"]), HOURS + 5),
        with_metadata(time, **(time_source or {})),
    )
    rollouts, limits = history_of(state, [state.pools["worker"]], most)
    return {"rollouts": rollouts, "limits": limits}


def test_each_rollout_has_its_time_cost_source_and_writer():
    second, first = story()["rollouts"]
    assert (first["at"], first["state"], first["action"], first["nodes"]) == (ago(HOURS), "past", "reboot", 3)
    assert [source["name"] for source in first["sources"]] == ["50-quiet"]
    (source,) = second["sources"]
    assert [item["name"] for item in (source, *source["related"])] == ["50-time", "nodes"]
    assert (second["state"], source["written_by"], source["kept_by"]) == (
        "done",
        "argocd-controller",
        "the Argo CD application nodes",
    )


def test_a_later_writer_is_not_blamed():
    rollout = story(time_source={"managedFields": [wrote("kubectl-edit", 60, "spec")]})["rollouts"][0]
    assert rollout["sources"][0]["written_by"] is None


def test_a_return_to_an_earlier_config_is_the_last_rollout():
    last = story(NAMES[1], paused=True)["rollouts"][0]
    assert (last["returned"], last["state"], last["at"], last["old_config"]) == (True, "paused", ago(60), NAMES[2])


def test_what_is_left_out_is_said():
    history = story(most=1)
    assert [rollout["new_config"] for rollout in history["rollouts"]] == [NAMES[2]]
    assert "1 earlier rollout," in history["limits"][0]
    assert any("return to an earlier config" in limit for limit in history["limits"])
