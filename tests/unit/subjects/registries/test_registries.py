import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.generators.registries import generator_error, regenerate_registries, registries_lag
from plugins.module_utils._mco.generators.registry_sources import INSECURE, fault_of, plain_meaning
from plugins.module_utils._mco.snapshot import view
from plugins.module_utils._mco.startup.fatal import fatal_files
from plugins.module_utils._planning.plan import after_repairs
from plugins.module_utils._subjects.registries.repairs import plan_registry_sources
from tests.shared_data import SHARED, needs_shared, recording
from tests.unit.builders import machine_config, obj, snapshot
from tests.unit.mco.render.clusters import after, rolled_out, settled
from tests.unit.product import diagnose, plan_for

INTERNAL = "image-registry.openshift-image-registry.svc:5000"


def with_sources(version="4.20.2", *more, **sources):
    image = obj(kinds.IMAGE, "cluster", {"registrySources": sources}, {"internalRegistryHostname": INTERNAL})
    return rolled_out(after(settled(version), image, *more))


def repair_of(cluster, **options):
    options = Options(max_reboots=99, allow_control_plane=True, **options)
    (repair,) = plan_for(cluster, options, [plan_registry_sources]).repairs
    return repair


def rules_of(cluster):
    return {finding.rule: finding.severity for finding in diagnose(cluster, Options()).findings}


@pytest.mark.parametrize(
    "entry", ["quay.io", "r.example.com:5000/team/app", "*.example.com", "[fd00::1]:5000", "localhost"]
)
def test_ordinary_entries_have_no_fault(entry):
    assert (fault_of(entry), plain_meaning(entry, INSECURE)) == ("", entry)


@pytest.mark.parametrize(
    ("entry", "meant"),
    [
        ("", ""),
        ("  ", ""),
        ("$REGISTRY", ""),
        ("${HOST}:5000", ""),
        ("{{ registry }}", ""),
        (" quay.io\n", "quay.io"),
        ("https://r.example.com:5000/", "r.example.com:5000"),
        ("HTTP://r.example.com/v2/", "r.example.com"),
        ("docker://r.example.com/team", "r.example.com/team"),
        ("https://user:password@r.example.com", ""),
        ("https://", ""),
        ("a.example.com, b.example.com", ""),
        ("*example.com", ""),
    ],
)
def test_a_faulty_entry_is_corrected_only_where_its_meaning_is_plain(entry, meant):
    assert fault_of(entry)
    assert plain_meaning(entry, INSECURE) == meant


def test_good_entries_and_other_lists_stay_as_they_are():
    cluster = with_sources(insecureRegistries=["b.io", "", "https://a.io", "a.io"], blockedRegistries=["docker.io"])
    assert repair_of(cluster).steps[0].after == {
        "insecureRegistries": ["b.io", "a.io"],
        "blockedRegistries": ["docker.io"],
    }


@pytest.mark.parametrize(
    ("version", "entry", "fatal"), [("4.6.40", "", True), ("4.20.2", "", False), ("4.20.2", "https://a.io", True)]
)
def test_which_entries_reach_the_nodes_and_stop_crio(version, entry, fatal):
    before = settled(version)
    cluster = after(before, obj(kinds.IMAGE, "cluster", {"registrySources": {"insecureRegistries": [entry]}}))
    assert bool(fatal_files(cluster.body_of(cluster.pools["infra"].target))) is fatal
    assert rules_of(cluster) == {"registry_entry_invalid": "critical" if fatal else "warning"}


def test_an_empty_second_list_is_no_conflict():
    assert rules_of(with_sources(allowedRegistries=[], blockedRegistries=["docker.io"])) == {}


def test_dropping_the_last_allowed_entry_would_allow_everything():
    (hold,) = repair_of(with_sources(allowedRegistries=["$REGISTRY"]), only=("registry_entry_invalid",)).holds
    assert (hold.variable, "every registry" in hold.reason) == ("mco_registry_allow", True)


def test_a_surviving_allow_list_names_what_it_lacks():
    cluster = with_sources(allowedRegistries=["quay.io"], blockedRegistries=["docker.io"])
    (hold,) = repair_of(cluster, registry_keep="allowed").holds
    assert (hold.variable, hold.values) == ("mco_registry_allow", ([INTERNAL, "registry.example.com"],))

    repair = repair_of(cluster, registry_keep="allowed", registry_allow=tuple(hold.values[0]))
    assert (repair.holds, len(repair.reboots)) == ((), 8)
    assert rules_of(after_repairs(cluster, [repair])) == {}


def test_a_surviving_block_list_may_not_block_the_release():
    cluster = with_sources(allowedRegistries=["a.io"], blockedRegistries=["*.io"])
    (hold,) = repair_of(cluster, registry_keep="blocked").holds
    assert "blockedRegistries would shut out the release image" in hold.reason


def test_blocking_a_mirrored_release_is_how_disconnected_clusters_are_set_up():
    rule = {"source": "quay.io/openshift-release-dev", "mirrors": ["mirror.example.com/ocp"]}
    mirrors = obj(kinds.DIGEST_MIRROR_SET, "release", {"imageDigestMirrors": [rule]})
    assert rules_of(with_sources(blockedRegistries=["quay.io"])) == {"registry_policy_blocks_release": "warning"}
    cluster = with_sources("4.20.2", mirrors, blockedRegistries=["quay.io"])
    assert (rules_of(cluster), registries_lag(cluster)) == ({}, [])


def test_what_is_shut_out_today_does_not_hold_up_another_repair():
    repair = repair_of(with_sources(allowedRegistries=["quay.io"], insecureRegistries=[" a.io"]))
    assert (repair.holds, repair.steps[0].after["insecureRegistries"]) == ((), ["a.io"])


def test_a_change_lags_until_it_is_generated():
    before = settled()
    written = before.changed([obj(kinds.IMAGE, "cluster", {"registrySources": {"blockedRegistries": ["docker.io"]}})])
    assert len(registries_lag(written)) == 4
    generated = regenerate_registries(before, written)
    assert registries_lag(generated) == []
    assert len(registries_lag(generated.changed([before.image.raw]))) == 4


@needs_shared
def test_the_real_controller_agrees_with_the_model_in_every_recording():
    states = sorted(
        path
        for path in (SHARED / "recorded").glob("*/*.json.gz")
        if "image" in path.parent.name or "insecure" in path.parent.name
    )
    clusters = [snapshot(*recording(path.parent.name, path.name.split(".")[0])) for path in states]
    accepted = [cluster for cluster in clusters if not generator_error(cluster)]
    assert len(accepted) > 5
    assert [registries_lag(cluster) for cluster in accepted] == [[]] * len(accepted)


@pytest.mark.parametrize(
    ("entry", "meant"),
    [
        ("quay.io/team", []),
        ("*.example.com", []),
        ("", []),
        ("$HOST", []),
        ("https://a.io/team", []),
        ("https://a.io/", ["a.io"]),
    ],
)
def test_a_search_registry_that_is_no_host_stops_crio(entry, meant):
    cluster = with_sources(containerRuntimeSearchRegistries=["b.io", entry])
    (finding,) = diagnose(cluster, Options()).of("registry_entry_invalid")
    assert finding.summary.endswith("so CRI-O cannot start")
    assert "01-image-searchRegistries.conf" in finding.evidence[0]
    assert set(finding.bad_configs) == {pool.target for pool in cluster.pools.values()}
    assert repair_of(cluster).steps[0].after == {"containerRuntimeSearchRegistries": ["b.io", *meant]}


def test_ordinary_search_registries_raise_nothing():
    hosts = ["quay.io", "Mirror-1.example.com:5000", "localhost", "10.0.0.1:443", "docker.io/"]
    assert rules_of(with_sources(containerRuntimeSearchRegistries=hosts)) == {}


@pytest.mark.parametrize(
    ("name", "text", "fatal"),
    [
        ("registries.conf", 'unqualified-search-registries = ["a.io/team"]', True),
        ("registries.conf.d/50-x.conf", '[[registry]]\nlocation = "https://a.io"', True),
        ("registries.conf.d/50-x.conf.off", '[[registry]]\nlocation = "https://a.io"', False),
        ("registries.conf.d/old/50-x.conf", '[[registry]]\nlocation = "https://a.io"', False),
        ("registries.conf.d/50-x.conf", '[[registry]]\nprefix = "*.a.io"\nblocked = true', False),
        ("registries.conf.d/50-x.conf", '[[registry]]\n"Location" = "a.io"', False),
        (
            "registries.conf",
            'unqualified-search-registries = [\n# "a/b", it\'s off\n"a.io", # it\'s on\n]\nx = "a/b"',
            False,
        ),
    ],
)
def test_crio_loads_its_drop_ins_too(name, text, fatal):
    config = view(machine_config("50-x", "worker", {f"/etc/containers/{name}": text}))
    assert bool(fatal_files(config)) == fatal
