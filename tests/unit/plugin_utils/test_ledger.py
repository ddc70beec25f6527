import pytest
from ansible import constants

from plugins.plugin_utils._ledger import Entry, Ledger


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "DEFAULT_LOCAL_TMP", str(tmp_path))


def play(name, *hosts):
    return Ledger("remediate", name, hosts)


def test_a_play_sees_nothing_of_an_earlier_one():
    for host in ("stage", "both"):
        play("first", "stage", "both").record(Entry({"host": host}), new_round=True)
    second = play("second", "both", "prod")
    assert second.entries() == {}
    second.record(Entry({"host": "prod"}), new_round=True)
    assert list(second.entries()) == ["prod"]


def test_a_halt_reaches_the_hosts_of_its_triage_and_no_others():
    for host in ("canary", "later"):
        play("triage", "canary", "later").record(Entry({"host": host}, due=True), new_round=True)
    play("canaries", "canary").record(Entry({"host": "canary"}, halt="canary failed"))

    assert play("waves", "later").entries()["canary"].halt == "canary failed"
    assert play("alone", "prod").entries() == {}
    play("next triage", "later").record(Entry({"host": "later"}, due=True), new_round=True)
    assert list(play("next waves", "later").entries()) == ["later"]
