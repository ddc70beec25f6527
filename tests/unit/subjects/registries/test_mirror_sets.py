import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.generators.registries import generator_error, registries_lag
from tests.unit.builders import cluster_version, machine_config, obj
from tests.unit.mco.render.clusters import after, settled
from tests.unit.product import PLANNERS, diagnose, plan_for

SOURCE = "a.example/x"


def content_policy(*mirrors, source=SOURCE):
    rule = {"source": source, "mirrors": list(mirrors)}
    return obj(kinds.CONTENT_SOURCE_POLICY, "old", {"repositoryDigestMirrors": [rule]})


def digests(*mirrors, **more):
    rule = {"source": SOURCE, "mirrors": list(mirrors), **more}
    return obj(kinds.DIGEST_MIRROR_SET, "digests", {"imageDigestMirrors": [rule]})


def tags(*mirrors):
    return obj(kinds.TAG_MIRROR_SET, "tags", {"imageTagMirrors": [{"source": SOURCE, "mirrors": list(mirrors)}]})


def findings(cluster):
    return diagnose(cluster, Options()).findings


@pytest.mark.parametrize(
    ("version", "mirror", "effect"),
    [
        ("4.6.40", "", "CRI-O cannot start"),
        ("4.11.1", "", "the controller refuses all registry settings"),
        ("4.15.1", "https://m.example/x", "CRI-O cannot start"),
        ("4.16.1", "https://m.example/x", "the controller refuses all registry settings"),
        ("4.6.40", "$MIRROR/x", "is an unexpanded variable"),
        ("4.20.2", "m.example/X", "the controller refuses all registry settings"),
    ],
)
def test_a_faulty_mirror_is_named_with_what_it_does_in_that_release(version, mirror, effect):
    (finding,) = findings(after(settled(version), content_policy(mirror)))
    assert (finding.rule, finding.objects[0].name) == ("registry_entry_invalid", "old")
    assert finding.summary.endswith(effect)


@pytest.mark.parametrize(
    "items",
    [
        [content_policy("M.example:5000/a__b/c--d.e", source="*.example.com")],
        [digests("m.example/x", mirrorSourcePolicy="AllowContactingSource"), tags("m.example/x")],
        [digests("m.example/x", SOURCE)],
    ],
)
def test_sound_mirror_sets_raise_nothing(items):
    assert findings(settled("4.20.2", *items)) == ()


def test_what_the_running_controller_has_written_it_has_not_refused():
    lenient = settled("4.15.1", content_policy("m.example/X")).changed([cluster_version("4.16.1")])
    assert (generator_error(lenient), findings(lenient)) == ("", ())


def test_contradicting_policies_are_the_cause_of_a_stale_config_and_nothing_is_written():
    rivals = [digests("m.example/x", mirrorSourcePolicy="NeverContactSource"), tags("m.example/x")]
    stale = machine_config("99-worker-generated-registries", "worker", built_by="b" * 40)
    cluster = settled().changed([*rivals, stale])
    cause, symptom = findings(cluster)
    assert (cause.severity, [ref.name for ref in cause.objects]) == ("critical", ["digests", "tags"])
    assert (symptom.rule, symptom.caused_by) == ("generated_config_stale", (cause.id,))
    consent = Options(max_reboots=99, allow_control_plane=True)
    assert plan_for(cluster, consent, PLANNERS).runnable == []


@pytest.mark.parametrize("change", [digests("one.example/x"), tags("one.example/x")])
def test_a_removed_mirror_and_a_second_use_of_one_lag_until_they_are_written(change):
    cluster = settled("4.20.2", digests("one.example/x", "two.example/x"))
    assert registries_lag(cluster.changed([change])) and not registries_lag(after(cluster, change))
