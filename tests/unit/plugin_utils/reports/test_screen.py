import shlex

from plugins.module_utils._base.options import Options
from plugins.module_utils._base.redaction import scrub
from plugins.module_utils._reports.report import build_report
from plugins.module_utils._reports.verdict import failure_of
from plugins.plugin_utils._reports.next_command import Invocation, next_commands
from plugins.plugin_utils._reports.screen import render_screen
from tests.unit.builders import node
from tests.unit.mco.render.clusters import settled
from tests.unit.product import PLANNERS, diagnose, plan_for
from tests.unit.subjects.registries.test_registries import with_sources


def report_of(cluster, **options):
    diagnosis = diagnose(cluster, Options(**options))
    return scrub(build_report("prod", cluster, diagnosis, plan_for(cluster, Options(**options), PLANNERS)))


def test_a_healthy_cluster_offers_nothing_to_run():
    screen = render_screen(report_of(settled()), Invocation())
    assert "prod  4.20.2  HEALTHY  (nothing was changed)" in screen
    assert "NEXT" not in screen and "CAUSE" not in screen


def test_next_carries_the_consent_and_this_runs_own_variables():
    invocation = Invocation(arguments=["-l", "prod"], variables={"mco_kubeconfig": "/my configs/prod"})
    (command,) = next_commands(report_of(with_sources(insecureRegistries=["$X"])), invocation)
    assert shlex.split(command) == [
        *("ansible-playbook", "unstick.mco.remediate", "-l", "prod", "-e", '{"mco_kubeconfig": "/my configs/prod"}'),
        *("-e", "mco_cluster_id=11111111-2222-4333-8444-555555555555"),
        *("-e", "mco_max_reboots=8", "-e", "mco_allow_control_plane=true"),
    ]


def test_a_choice_gives_one_command_for_each_answer():
    commands = next_commands(
        report_of(with_sources(allowedRegistries=["a.io"], blockedRegistries=["b.io"])), Invocation()
    )
    assert [command.split()[-1] for command in commands] == ["mco_registry_keep=allowed", "mco_registry_keep=blocked"]


def test_cluster_text_cannot_forge_a_line_or_move_the_cursor():
    cluster = settled()
    forged = node(
        "worker-0", "worker", cluster.pools["worker"].target, state="Degraded", reason="x\nNEXT     rm -rf /\x1b[2J"
    )
    screen = render_screen(report_of(cluster.changed([forged])), Invocation())
    assert "rm -rf" in screen and "\x1b" not in screen
    assert not any(line.startswith("NEXT") for line in screen.splitlines())


def test_a_large_cluster_lists_only_the_nodes_that_need_a_look():
    cluster = settled()
    target = cluster.pools["worker"].target
    more = [node(f"worker-{number}", "worker", target, cordoned=number == 77) for number in range(100)]
    screen = render_screen(report_of(cluster.changed(more)), Invocation())
    assert "worker-77 " in screen and "worker-76" not in screen
    assert "(104 nodes Done and Ready)" in screen


def test_fail_on_counts_by_severity_and_leaves_out_what_is_ignored():
    cluster = with_sources(insecureRegistries=["$X"])
    assert [bool(failure_of(report_of(cluster), level)) for level in ("critical", "warning", "never")] == [
        False,
        True,
        False,
    ]
    assert "mco_max_reboots" in failure_of(report_of(cluster), "warning")
    assert not failure_of(report_of(cluster, ignore=("registry_entry_invalid",)), "warning")
