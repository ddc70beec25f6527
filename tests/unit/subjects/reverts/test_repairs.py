from plugins.module_utils._base.options import Options
from plugins.module_utils._mco.machine_configs import MachineConfig
from tests.unit.builders import machine_config
from tests.unit.diagnosis.clusters import FATAL, NEW, OLD, cluster, rolling, with_metadata, wrote
from tests.unit.product import plan_for

GOOD = {"/etc/site": "secret-a"}
SOURCES = ["00-worker", "50-site", "60-other"]
NAMED = Options(revert=("machineconfig/50-site",))


def edited(files, generation=2, other=None, sources=SOURCES, **metadata):
    """The pool is paused, so no node has the bad config."""
    other = other or machine_config("60-other", "worker", {"/etc/other": "b"})
    return cluster(
        rolling(paused=True, sources=sources),
        with_metadata(
            machine_config("50-site", "worker", files, kernelArguments=["new"]), generation=generation, **metadata
        ),
        other,
        machine_config(
            OLD,
            files={**(GOOD if "50-site" in sources else {}), "/etc/other": "b"},
            kernelArguments=["old"] * ("50-site" in sources),
        ),
        machine_config(NEW, files={**files, "/etc/other": "b"}, kernelArguments=["new"]),
    )


def reverting(state, options=NAMED):
    (repair,) = [item for item in plan_for(state, options).repairs if item.role == "revert_change"]
    return repair


def test_an_edited_config_gets_what_the_good_one_proves_and_shows_none_of_it():
    repair = reverting(edited(FATAL))
    (step,) = repair.steps
    restored = MachineConfig({"spec": step.after})
    assert ({path: file.text for path, file in restored.files.items()}, restored.kernel_arguments) == (GOOD, ["old"])
    assert (repair.holds, repair.reboots, step.diff()) == ((), (), ("(contents hidden)",) * 2)


def test_a_new_config_is_deleted_only_by_name():
    state = edited(FATAL, 1, sources=["00-worker", "60-other"])
    assert [step.op for step in reverting(state).steps] == ["delete_source"]
    (hold,) = reverting(state, Options()).holds
    assert (hold.values, "deletes" in hold.warning) == ((["MachineConfig/50-site"],), True)


def test_what_cannot_be_proven_is_held_with_what_a_deletion_would_lose():
    other = with_metadata(machine_config("60-other", "worker", {"/etc/other": "b"}), generation=3)
    repair = reverting(edited(FATAL, other=other))
    (hold,) = repair.holds
    assert (repair.steps, hold.variable) == ((), "")
    assert "60-other" in hold.reason and "would lose kernel argument new and file /etc/containers" in hold.reason


def test_an_object_from_git_is_handed_over_and_not_edited():
    state = edited(FATAL, 1, sources=["00-worker", "60-other"], labels={"argocd.argoproj.io/instance": "nodes"})
    repair = reverting(state)
    assert repair.steps == () and "Argo CD application nodes" in repair.holds[0].reason
    assert [item["metadata"]["name"] for item in repair.details["source_change"]["delete"]] == ["50-site"]


def test_a_chart_label_alone_does_not_mean_argo_cd():
    state = edited(
        FATAL,
        labels={"app.kubernetes.io/instance": "nodes"},
        managedFields=[wrote("kubectl-client-side-apply", 60, "spec")],
    )
    assert reverting(state).holds == ()


def test_an_object_that_no_finding_blames_is_left_alone_even_by_name():
    assert not any(item.role == "revert_change" for item in plan_for(edited({"/etc/site": "b"}), NAMED).repairs)
