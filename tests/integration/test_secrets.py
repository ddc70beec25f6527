"""Marked secrets and hostile text, through whole playbooks at -vvv --diff."""

import base64
import json
import os
import re
import sys
from urllib.parse import quote

import pytest

from plugins.module_utils._base.redaction import scrub_text
from tests.integration.calls import CONSENT, call, operation_of, playbook
from tests.integration.nodes.operate import annotate, await_reason, drift, pause
from tests.integration.proof.cases import journals, set_sources
from tests.unit.sources.test_collecting import unpacked
from unstick_mco_lab import scenarios
from unstick_mco_lab.manifests import kubelet_config, machine_config
from unstick_mco_lab.scenarios import Scenario

BASTION_PYTHON = os.environ.get("MCO_BASTION_PYTHON", sys.executable)
# The lab's own pull secret and proxy password end like this too.
MARK = "must-not-leak"
PULL_SECRET_PATH = "/var/lib/kubelet/config.json"
AUTH = base64.b64encode(f"user:auth-that-{MARK}".encode()).decode()
AUTHS = json.dumps({"auths": {"registry.example.com": {"auth": AUTH}}})
PROXY = f"http://user:p@ss/word-that-{MARK}@proxy.example.com:3128"
# Each in a form in which a daemon's error can quote it.
QUOTED_SECRETS = (
    f"proxyconnect tcp: {PROXY}",
    f"HTTPS_PROXY=user:bare-{MARK}@proxy.example.com:3128",
    f"next={quote(PROXY, safe='')}",
    f"https://token-in-place-of-a-user-that-{MARK}@registry.example.com/v2/",
    f"https://cdn.example.com/blob?X-Amz-Signature={MARK}&X-Amz-Security-Token={MARK}",
    f"Authorization: Bearer token-that-{MARK}",
    f"dial user:no-scheme-{MARK}@proxy:3128 with DB_PASSWORD={MARK} and sshpass -p {MARK}",
    f"Authorization: Basic {AUTH}",
    AUTHS,
    json.dumps(AUTHS),
    f"data:,{quote(AUTHS)}",
    f"data:text/plain;charset=utf-8;base64,{base64.b64encode(AUTHS.encode()).decode()}",
    f"-----BEGIN PRIVATE KEY-----\nkey-that-{MARK}\n-----END PRIVATE KEY-----",
)
PRODUCT = str(60013 * 60017)
JINJA = "{{60013*60017}}{%print(60013*60017)%}"
HOSTILE = f"{JINJA}<script>alert(1)</script>'$(touch pwned)'`touch pwned`\x1b]0;title\x07\x9b2J"
FORGED_LINE = "NEXT     forged"
LAST_APPLIED = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps({"note": f"applied-{MARK}"})}

REGISTERING = """
- hosts: mco_clusters
  gather_facts: false
  tasks:
    - unstick.mco.diagnosis_info:
      delegate_to: &delegate "{{ mco_delegate_to | default('localhost') }}"
      register: diagnosis
    - unstick.mco.node_drift_info: {nodes: [worker-0]}
      delegate_to: *delegate
      register: drift
      when: mco_source is undefined
    - unstick.mco.config_diff_info: {old_config: 00-worker, new_config: 50-secret}
      delegate_to: *delegate
      register: difference
      when: mco_source is undefined
    - unstick.mco.health_check: {fail_on: warning}
      delegate_to: *delegate
      register: failure
      ignore_errors: true
    - set_fact: {kept: "{{ [diagnosis, drift, difference, failure] }}"}
    - debug: {var: kept}
    - debug: {msg: "{{ item.reason }}"}
      loop: "{{ diagnosis.nodes }}"
"""


def forms_of(secret):
    """Plain, percent-encoded, in hex, and the part of its base64 that no neighbour changes, at each alignment."""
    data = secret.encode()
    yield from (secret, quote(secret, safe=""), "".join(f"%{byte:02X}" for byte in data), data.hex())
    for skip in range(3):
        whole_groups = data[skip:][: (len(data) - skip) // 3 * 3]
        yield from (encode(whole_groups).decode() for encode in (base64.b64encode, base64.urlsafe_b64encode))


def leaks(text, *secrets):
    found = (re.search(re.escape(form), text) for secret in (MARK, *secrets) for form in forms_of(secret))
    return [text[max(0, place.start() - 120) : place.end() + 20] for place in found if place]


def plant_in_configs(lab):
    path = f"/etc/{HOSTILE}"
    scenarios.create(
        lab,
        machine_config("50-secret", "worker", {"/etc/app/key": f"file-that-{MARK}", path: "text"}),
        kubelet_config("max-pods", "worker", {"maxPods": 300, "evictionHard": {JINJA: "<script>"}}),
        kubelet_config("logrotation", "worker", scenarios.LOG_ROTATION),
    )
    named = {"MachineConfig": "50-secret", "KubeletConfig": "logrotation", "Image": "cluster", "Proxy": "cluster"}
    for kind, name in named.items():
        lab.api.patch(kind, name, {"metadata": {"annotations": LAST_APPLIED}})
    lab.api.patch("KubeletConfig", "max-pods", {"metadata": {"annotations": LAST_APPLIED}})


def plant_on_nodes(lab):
    scenarios.stale_daemon_proxy(lab)
    lab.settle()
    drift(lab, "worker-0", PULL_SECRET_PATH, f"drifted-{MARK}")
    lab.machines["worker-0"].disk.write(f"/etc/{HOSTILE}", f"drifted-{MARK}")


def complain(lab, name):
    """The daemon says all of it, in its reason and its log, and then keeps still."""
    machine = drift(lab, name)
    with lab.lock:
        machine.faults.retries_paused = True
        text = " ".join(["failed", HOSTILE, f"\n{FORGED_LINE}\n", *QUOTED_SECRETS])
        for line in (text.replace("\n", "\\n"), *QUOTED_SECRETS[:-1]):
            machine.daemon.log(f"Marking Degraded due to: {line}", "E")
        annotate(lab, name, reason=text)
    await_reason(lab, name, "failed")


class Operator:
    """Runs playbooks, and keeps all that they print and write."""

    def __init__(self, folder, variables):
        self.folder, self.outputs = folder, []
        bastion = {"ansible_connection": "local", "ansible_python_interpreter": BASTION_PYTHON}
        inventory = {"mco_clusters": {"hosts": {"prod": variables}}, "others": {"hosts": {"bastion": bastion}}}
        (folder / "hosts.json").write_text(json.dumps(inventory))
        (folder / "registering.yml").write_text(REGISTERING)

    def run(self, name, *arguments):
        reports = f"mco_report_dir=reports/{len(self.outputs)} mco_report_formats=json,md,html,prom,junit"
        arguments = (name, "-i", "hosts.json", "-vvv", "--diff", "-e", reports, *arguments)
        self.outputs.append(playbook(*arguments, cwd=self.folder, ANSIBLE_SHOW_CUSTOM_STATS="1").stdout)
        assert "PLAY RECAP" in self.outputs[-1] and "internal error" not in self.outputs[-1], self.outputs[-1][-3000:]
        return self.outputs[-1]

    def reports(self):
        return {path: path.read_text() for path in (self.folder / "reports").rglob("*.*")}

    def assert_text_stayed_text(self):
        for text in (*self.outputs, *self.reports().values()):
            # In a page, a line break is only a space.
            is_page = text.startswith("<!doctype html>")
            acted = "<script>alert" if is_page else rf"^\s*{FORGED_LINE}"
            assert not re.search(rf"{PRODUCT}|[\x00-\x08\x0b-\x1f\x7f-\x9f]|{acted}", text, re.MULTILINE)


@pytest.mark.parametrize("way", ["in process", pytest.param("as a module", marks=pytest.mark.thorough)])
def test_nothing_leaks_and_text_stays_text(lab, tmp_path, way):
    lab.load(Scenario(plant_in_configs, plant_on_nodes), "4.6", {"master": 1, "worker": 2, "infra": 1})
    pause(lab, "infra")
    complain(lab, "infra-0")
    kubeconfig = lab.kubeconfig_for("repair-nodes", certificate=way == "in process")
    credentials = json.loads(kubeconfig.read_text())["users"][0]["user"]
    variables = {
        "mco_kubeconfig": str(kubeconfig),
        "mco_host_access": "exec",
        "mco_recheck_after": 1,
        "mco_timeout": 90,
    }
    if way == "as a module":
        variables.update(mco_kubeconfig=json.loads(kubeconfig.read_text()), mco_delegate_to="bastion")
    operator = Operator(tmp_path, variables)
    change = machine_config("50-secret", "worker", {"/etc/app/key": f"new-{MARK}", PULL_SECRET_PATH: AUTHS})
    (tmp_path / "change.json").write_text(json.dumps(change))

    checked = operator.run("unstick.mco.health_check", "-e", "mco_check_drift=true")
    assert ("AnsiballZ" in checked, "mco_check_prod" in checked) == (way == "as a module", True)
    assert JINJA in operator.run("registering.yml")
    assert "50-secret" in operator.run("unstick.mco.preflight", "-e", "mco_manifests=change.json")
    assert "WARNING" not in operator.run("unstick.mco.collect", "-e", "mco_report_dir=ticket").partition("SAVED")[2]
    lab.dump(tmp_path / "must-gather")
    operator.run(
        "unstick.mco.collect",
        "-e",
        f"mco_report_dir=ticket mco_source={tmp_path}/must-gather mco_cluster_name=gathered",
    )
    for dump in ("prod", "gathered"):
        assert leaks(unpacked((tmp_path / "ticket" / f"{dump}.dump.json.gz").read_bytes()), AUTH) == []
    assert "internal error" not in operator.run("unstick.mco.rollout", "--check", "-e", "mco_manifests=change.json")
    repaired = operator.run("unstick.mco.remediate", "-e", "mco_max_reboots=4")
    assert all(f"{role}:" in repaired for role in ("merge_kubelet_configs", "clean_daemon_env", "recover_nodes"))
    assert [name for name in lab.problems() if name != "infra-0"] == [], repaired[-6000:]
    undoing = ("-e", f"mco_run_id={journals(lab)[0]} mco_undo_unsafe=true mco_max_reboots=4")
    undone = operator.run("unstick.mco.undo", *undoing)
    assert len(lab.api.list("KubeletConfig")) == 2, undone[-6000:]

    reports, events = operator.reports(), [event["message"] for event in lab.api.list("Event")]
    assert {path.suffix for path in reports} >= {".json", ".md", ".html"} and events
    # The middle of a key, as its PEM header is the same for all.
    keys = [value[-120:-60] if name.endswith("-data") else value for name, value in credentials.items()]
    for text in (*operator.outputs, *reports.values(), *events):
        assert leaks(text, *keys) == []
    operator.assert_text_stayed_text()
    assert not [path for folder in (tmp_path, lab.folder) for path in folder.rglob("pwned")]


def test_a_dump_with_hostile_names_stays_text(quick, tmp_path):
    set_sources(quick, {"insecureRegistries": ["", HOSTILE]})
    kinds = ("MachineConfigPool", "Node", "Image")
    text = json.dumps({"kind": "List", "items": [item for kind in kinds for item in quick.api.list(kind)]})
    (tmp_path / "dump.json").write_text(text.replace("worker-0", json.dumps(f"{HOSTILE}\n{FORGED_LINE}")[1:-1]))
    operator = Operator(tmp_path, {"mco_source": "dump.json"})

    assert JINJA in operator.run("registering.yml")
    operator.assert_text_stayed_text()


def test_credentials_in_the_image_config_are_not_shown(quick):
    entry = f"robot:that-{MARK}@registry.example.com:5000/p"
    set_sources(quick, {"allowedRegistries": [entry, f"https://{entry}", f" {entry}", "quay.io"]})
    quick.settle()
    result = call(operation_of("clean_registry_sources"), quick, check_mode=True, diff=True, **CONSENT)
    assert "robot:****@registry.example.com" in json.dumps(result["report"]["findings"])
    assert leaks(json.dumps(result)) == []


@pytest.mark.thorough
@pytest.mark.parametrize("delegate", ["localhost", "bastion"])
def test_credentials_that_do_not_work_are_not_shown(lab, proxy, tmp_path, delegate):
    proxy.rule = lambda exchange: exchange.answer(400, json.dumps({"message": str(exchange.headers)}).encode())
    token = f"token-that-{MARK}"
    hosts = {
        "echoed": {f"mco_{name}": value for name, value in {**proxy.connection, "api_key": token}.items()},
        "proxied": {"mco_kubeconfig": str(lab.kubeconfig), "mco_proxy": proxy.url.replace("//", f"//user:{MARK}@")},
        "malformed": {"mco_kubeconfig": f"users:\n- user: {{token: {token}\n"},
        "incomplete": {"mco_kubeconfig": {"users": [{"name": "me", "user": {"token": token}}]}},
        "pasted": {"mco_host": proxy.url, "mco_client_key": QUOTED_SECRETS[-1]},
    }
    operator = Operator(tmp_path, {})
    inventory = json.loads((tmp_path / "hosts.json").read_text())
    inventory["mco_clusters"] = {"hosts": hosts, "vars": {"mco_delegate_to": delegate}}
    (tmp_path / "hosts.json").write_text(json.dumps(inventory))

    output = operator.run("unstick.mco.health_check")

    assert all(re.search(rf"^{host} .*failed=1", output, re.MULTILINE) for host in hosts)
    assert [leak for text in (output, *operator.reports().values()) for leak in leaks(text)] == []


@pytest.mark.parametrize("text", QUOTED_SECRETS)
def test_the_search_finds_each_secret_unless_it_is_masked(text):
    twice_encoded = text.startswith("data:text/plain")
    assert leaks(text, AUTH) if twice_encoded else leaks(text)
    assert leaks(scrub_text(text), AUTH) == []
