from plugins.module_utils._base.options import Options
from plugins.module_utils._diagnosis.diagnose import Judge
from plugins.module_utils._kube import kinds
from plugins.module_utils._planning.offers import with_offers
from plugins.module_utils._subjects.catalogue import RULES
from tests.unit.builders import machine_config, obj, pool
from tests.unit.diagnosis.clusters import FATAL, NEW, OLD, cluster, rolling, with_metadata
from tests.unit.product import KIT, plan_for

MOTD = {"/etc/motd": "hello"}


def pending(files=MOTD, **metadata):
    return cluster(
        with_metadata(rolling(paused=True), **metadata),
        machine_config("50-new", "worker", files),
        machine_config(NEW, files=files),
    )


def offers(state):
    return with_offers(plan_for(state, Options()), state, Judge(Options(), RULES), KIT).offers


def test_the_offer_names_the_pool_with_its_whole_cost_and_the_plan_shows_the_change():
    (offer,) = offers(pending())
    assert offer.variables == {"mco_unpause": ["worker"], "mco_max_reboots": 3}
    (repair,) = plan_for(pending(), Options(unpause=("worker",), max_reboots=3)).repairs
    assert not repair.holds and "MachineConfig/50-new (/etc/motd)" in repair.notes[0]


def test_a_fatal_config_is_never_offered_or_released():
    assert not any("mco_unpause" in offer.variables for offer in offers(pending(FATAL)))
    assert plan_for(pending(FATAL), Options(unpause=("worker",), max_reboots=3)).runnable == []


def test_a_live_hold_is_refused_even_by_name():
    state = pending(annotations={"managedupgrade.appuio.io/upgrade-job": "night"}).changed(
        [obj(kinds.UPGRADE_JOB, "night")]
    )
    (repair,) = plan_for(state, Options(unpause=("worker",), max_reboots=3)).repairs
    assert [hold.variable for hold in repair.holds] == [""] and offers(state) == ()


def test_a_pause_that_holds_nothing_back_gets_no_repair_unasked():
    assert plan_for(cluster(pool("worker", OLD, paused=True)), Options()).repairs == ()
