import shlex

import pytest

from plugins.module_utils._planning.unfinished import UnfinishedRun, finishing, finishing_unread
from plugins.module_utils._reports.report import repair_json
from plugins.plugin_utils._reports.next_command import Invocation, offer_of
from tests.unit.diagnosis.clusters import cluster
from tests.unit.plugin_utils.reports.reports import EMPTY_ENTRY, report_of


@pytest.fixture(scope="module")
def report():
    return {**report_of("prod", EMPTY_ENTRY), "cluster_id": "id-1"}


def words(offer):
    (command,) = offer.commands
    return shlex.split(command)[2:]


@pytest.mark.parametrize("live", [True, False])
def test_consent_comes_with_the_clusters_id(report, live):
    command = words(offer_of({**report, "live": live}, Invocation()))
    assert {"mco_cluster_id=id-1", f"mco_max_reboots={report['plan']['reboots']}"} <= set(command)
    assert "--check" not in command


def test_without_an_id_it_only_previews_and_gives_no_consent(report):
    invocation = Invocation(variables={"mco_max_reboots": 9, "mco_pools": ["worker"]})
    offer = offer_of({**report, "cluster_id": ""}, invocation)
    assert words(offer) == ["--check", "-e", "mco_pools=worker"]
    assert "id is unknown" in offer.notes[0]


def test_a_limit_that_cannot_be_carried_makes_it_a_preview(report):
    offer = offer_of(report, Invocation(variables={"mco_ignore": ["pool_paused:{{ 7*7 }}"]}))
    assert words(offer) == ["--check", "-e", "mco_cluster_id=id-1"]
    assert "mco_ignore" in offer.notes[1]


def test_a_credential_that_is_left_out_is_named(report):
    offer = offer_of(report, Invocation(withheld=["mco_api_key"]))
    assert "--check" not in words(offer) and "mco_api_key" in offer.notes[0]


def test_it_does_not_overrule_the_id_that_the_operator_demands(report):
    assert [bool(offer_of(report, Invocation(expected_id=id)).commands) for id in ("id-1", "id-2", "")] == [
        True,
        False,
        False,
    ]


def test_an_item_with_a_comma_stays_one_item(report):
    assert '{"mco_nodes": ["a,b"]}' in words(offer_of(report, Invocation(variables={"mco_nodes": ["a,b"]})))


@pytest.mark.parametrize("live", [True, False])
def test_a_run_whose_journal_was_not_read_is_only_previewed(report, live):
    unread = repair_json(finishing_unread(cluster(), "run-1"))
    plan = {**report["plan"], "repairs": [unread, *report["plan"]["repairs"]]}
    invocation = Invocation(variables={"mco_max_reboots": 9, "mco_pools": ["worker"]})
    offer = offer_of({**report, "live": live, "plan": plan}, invocation)
    assert words(offer) == ["--check", "-e", "mco_pools=worker", "-e", "mco_cluster_id=id-1"]
    assert "journal" in offer.notes[0]


def test_a_run_whose_journal_was_read_is_finished(report):
    read = repair_json(finishing(cluster(), UnfinishedRun("run-1"), ()))
    offer = offer_of({**report, "plan": {**report["plan"], "repairs": [read]}}, Invocation())
    assert "--check" not in words(offer) and not offer.notes
