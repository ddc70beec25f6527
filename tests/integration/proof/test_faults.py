"""An API server, or whatever stands before it, that misbehaves."""

import itertools
import json
from collections import Counter

import pytest

from plugins.module_utils._operations.diagnosis import HEALTH_CHECK
from plugins.module_utils._operations.repairing import REMEDIATE
from tests.integration.calls import call, operation_of
from tests.integration.proof.cases import BROKEN_SOURCES, CASES, end_state, leftovers, sources, undisturbed_end
from tests.integration.proof.killing import Writes, expire_lease
from tests.integration.proof.proxy import Proxy, let_pass

AT_ONCE = {"Retry-After": 0}
INJECTED = "faults injected"
FAULTS = {
    "409": lambda exchange: exchange.answer(409),
    "429": lambda exchange: exchange.answer(429, headers=AT_ONCE),
    "500": lambda exchange: exchange.answer(500, headers=AT_ONCE),
    "503": lambda exchange: exchange.answer(503, b"<html>no backend</html>", AT_ONCE),
    "reset": lambda exchange: exchange.reset(),
    "applied, then 504": lambda exchange: (exchange.forward(), exchange.answer(504, headers=AT_ONCE)),
    "applied, then reset": lambda exchange: (exchange.forward(), exchange.reset()),
}
WRITE_STORMS = (("409", "429", "500", "applied, then reset"), ("409", "reset", "applied, then 504", "503"))


def cases(names, sample):
    return [pytest.param(name, marks=() if name == sample else pytest.mark.thorough) for name in names]


@pytest.mark.parametrize("name", cases(CASES, "merge_4.6"))
def test_a_run_rides_out_a_storm_on_every_write(lab, proxy, record_property, name):
    expected, case = undisturbed_end(lab, name), CASES[name]
    options = {**case.load(lab), **proxy.connection}
    writes, due, injected = Writes(), {}, Counter()
    storms, reads = itertools.cycle(WRITE_STORMS), itertools.cycle([None] * 9 + ["429"] + [None] * 9 + ["503"])

    def rule(exchange):
        if write := writes.of(exchange):
            fault = next(due[write] if write in due else due.setdefault(write, iter(next(storms))), None)
        else:
            fault = None if exchange.headers.get("Upgrade") else next(reads)
        if fault:
            injected[fault] += 1
            FAULTS[fault](exchange)

    proxy.rule = rule
    result = call(operation_of(case.module), lab, **options)
    if name == "prune":
        # It takes a conflict for a config that has come into use, and leaves that to the next run.
        result = call(operation_of(case.module), lab, **options)

    assert result["changed"] and bool(result.get("failed")) == case.fails, result.get("msg")
    assert end_state(lab) == expected
    assert leftovers(lab) == []
    assert set(injected) == set(FAULTS)
    record_property(INJECTED, sum(injected.values()))


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["merge_4.20", "daemon_env"])
def test_a_token_that_expires_after_each_write_in_turn(lab, proxy, record_property, name):
    expected, case = undisturbed_end(lab, name), CASES[name]
    options, writes, seen = {**case.load(lab), **proxy.connection}, Writes(), set()

    def expire_after_a_new_write(exchange):
        if (write := writes.of(exchange)) and write not in seen:
            seen.add(write)
            proxy.rule = lambda later: later.answer(401)

    while proxy.rule is not expire_after_a_new_write:
        proxy.rule = expire_after_a_new_write
        result = call(operation_of(case.module), lab, **options)
        assert "have expired" in (result.get("msg") or "have expired")
        expire_lease(lab)

    assert (result.get("msg"), end_state(lab), leftovers(lab)) == (None, expected, [])
    record_property(INJECTED, len(seen))


def write_kubeconfig(lab, path, proxy, token):
    config = json.loads(lab.kubeconfig.read_text())
    config["clusters"][0]["cluster"] = {"server": proxy.url, "certificate-authority": proxy.connection["ca_cert"]}
    config["users"][0]["user"] = {"token": token}
    path.write_text(json.dumps(config))
    return str(path)


@pytest.mark.parametrize("same_cluster", [True, False])
def test_a_new_login_is_used_only_if_it_is_to_the_same_cluster(quick, proxy, tmp_path, record_property, same_cluster):
    old, new = quick.plane.tokens["repair-api"], quick.plane.tokens["repair-nodes"]
    kubeconfig, strays = write_kubeconfig(quick, tmp_path / "kubeconfig", proxy, old), []
    with Proxy(quick, tmp_path) as other:
        other.rule = strays.append

        def log_in_anew(exchange):
            write_kubeconfig(quick, tmp_path / "kubeconfig", proxy if same_cluster else other, new)
            proxy.rule = lambda later: old in later.headers["Authorization"] and later.answer(401)

        proxy.once("PATCH", "/images/", log_in_anew)
        result = call(REMEDIATE, quick, kubeconfig=kubeconfig)

    assert (bool(result.get("failed")), strays) == (not same_cluster, [])
    record_property(INJECTED, 1)


def test_a_write_that_was_cut_off_and_then_denied_stays_on_record(quick, proxy, record_property):
    def restart(exchange):
        FAULTS["applied, then reset"](exchange)
        proxy.once("PATCH", "/images/", lambda again: again.answer(403))

    proxy.once("PATCH", "/images/", restart)
    run_id = call(REMEDIATE, quick, **proxy.connection)["run_id"]
    call(operation_of("undo"), quick, run_id=run_id, undo_unsafe=True)
    assert (sources(quick), leftovers(quick)) == (BROKEN_SOURCES, [])
    record_property(INJECTED, 2)


@pytest.mark.parametrize("always", [False, True])
def test_a_list_that_expires_between_pages_is_read_again(quick, proxy, record_property, always):
    whole, expired = call(HEALTH_CHECK, quick)["report"], Counter()

    def rule(exchange):
        exchange.path = exchange.path.replace("limit=100", "limit=3").replace("limit=500", "limit=3")
        # As a server without a cache does: a list from the cache comes in one piece.
        exchange.path = exchange.path.replace("&resourceVersion=0", "")
        listed = exchange.path.partition("continue=")[0]
        if "continue=" in exchange.path and (always or not expired[listed]):
            expired[listed] += 1
            exchange.answer(410)

    proxy.rule = rule
    report = call(HEALTH_CHECK, quick, **proxy.connection)["report"]

    if always:
        assert (report["status"], "410" in report["error"]) == ("unknown", True)
    else:
        assert expired and (report["nodes"], report["plan"]) == (whole["nodes"], whole["plan"])
    record_property(INJECTED, sum(expired.values()))


@pytest.mark.parametrize("fault", ["trickle", pytest.param("stall", marks=pytest.mark.thorough)])
def test_an_answer_that_never_ends_is_unknown(quick, proxy, record_property, fault):
    proxy.rule = lambda exchange: getattr(exchange, fault)()
    result = call(HEALTH_CHECK, quick, **proxy.connection, request_timeout=1)
    assert (result["status"], result["failed"]) == ("unknown", True)
    record_property(INJECTED, 1)


@pytest.mark.thorough
@pytest.mark.parametrize("fault", ["stall", "trickle"])
def test_a_write_whose_answer_never_ends_is_found_done(quick, proxy, record_property, fault):
    proxy.once("PATCH", "/images/", lambda exchange: (exchange.forward(), getattr(exchange, fault)()))
    result = call(REMEDIATE, quick, **proxy.connection, request_timeout=8)
    assert (result["changed"], result["status"], leftovers(quick)) == (True, "healthy", [])
    record_property(INJECTED, 1)


def test_retry_after_is_obeyed_up_to_the_deadline(quick, proxy, record_property):
    asked = []
    proxy.rule = lambda exchange: (asked.append(exchange.path), exchange.answer(429, headers={"Retry-After": 3600}))
    assert "429" in call(HEALTH_CHECK, quick, **proxy.connection)["report"]["error"]
    assert len(asked) == 1
    record_property(INJECTED, 1)


def test_no_redirect_is_followed(quick, proxy, tmp_path, record_property):
    statuses, strays = (301, 302, 303, 307, 308), []
    with Proxy(quick, tmp_path) as other:
        other.rule = strays.append
        # Unverified, so that only the client's own restraint keeps the token from the other server.
        connection = {**proxy.connection, "validate_certs": False}
        for status in statuses:
            proxy.rule = lambda exchange, status=status: exchange.answer(status, headers={"Location": other.url})
            assert "redirect" in call(HEALTH_CHECK, quick, **connection)["report"]["error"]

        def redirect_exec(exchange):
            if exchange.headers.get("Upgrade"):
                exchange.answer(302, headers={"Location": other.url.replace("http", "ws")})

        proxy.rule = redirect_exec
        drift = call(operation_of("node_drift_info"), quick, **connection, nodes=["worker-0"], host_access="exec")

    assert ("worker-0" in drift["msg"], strays) == (True, [])
    record_property(INJECTED, len(statuses) + 1)


def test_tls_is_verified_unless_the_user_says_otherwise(quick, proxy):
    requests, untrusted = [], {name: proxy.connection[name] for name in ("host", "api_key")}
    proxy.rule = requests.append
    for options in (untrusted, {**untrusted, "ca_cert": str(quick.plane.ca_file)}):
        assert "CERTIFICATE_VERIFY_FAILED" in call(HEALTH_CHECK, quick, **options)["report"]["error"]
    assert requests == []
    proxy.rule = let_pass
    assert call(HEALTH_CHECK, quick, **untrusted, validate_certs=False)["report"]["error"] == ""
    drift = call(operation_of("node_drift_info"), quick, **proxy.connection, nodes=["worker-0"], host_access="exec")
    assert (drift.get("failed"), quick.machines["worker-0"].sessions[-1]) == (None, "exec")
