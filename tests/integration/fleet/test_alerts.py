"""A morning's check of a fleet: the baseline, the webhook, the metrics and their alerts, and a short log."""

import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from plugins.module_utils._reports.report import unknown_report
from plugins.plugin_utils._reports.metrics import render_metrics
from tests.integration.fleet.fleets import column, member, run
from tests.integration.proof.cases import set_sources
from tests.shared_data import ROOT
from tests.unit.plugin_utils.reports.reports import hostile_fleet, report_of, stuck

SECRET = "T000/B000/webhook-that-must-not-leak"
PROMTOOL = shutil.which("promtool") or shutil.which(ROOT / ".build/prometheus/usr/bin/promtool")
ALERTS = ROOT / "examples" / "prometheus" / "alerts.yml"


class Slack(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        accepted = self.headers["Content-Type"] == "application/json" and message.get("text") and self.server.is_open
        self.server.texts += [message["text"]] if accepted else []
        self.send_error(403, self.path) if not accepted else (self.send_response(200), self.end_headers())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def slack():
    with HTTPServer(("127.0.0.1", 0), Slack) as server:
        server.texts, server.is_open, server.url = [], True, f"http://127.0.0.1:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def morning(folder, hosts, slack, *arguments):
    (folder / "secret.json").write_text(json.dumps({"mco_webhook": slack.url}))
    slack.texts.clear()
    options = ("-e", "@secret.json", "-e", "mco_baseline=out", "-e", "mco_report_formats=html,prom,junit")
    finished, clusters = run("health_check", folder, hosts, *options, *arguments, ANSIBLE_SHOW_CUSTOM_STATS="1")
    written = "".join(path.read_text() for path in (folder / "out").rglob("*.*"))
    assert "must-not-leak" not in finished.stdout + written
    return finished, clusters


def test_one_message_when_something_comes_or_goes_also_when_every_cluster_fails(quick, dead, slack, tmp_path):
    hosts = {"dead": dead, "prod": member(quick, mco_fail_on="warning")}
    finished, clusters = morning(tmp_path, hosts, slack, "-vvv")
    (text,) = slack.texts
    assert finished.returncode == 2 and "UNKNOWN dead" in text and "on prod" in text
    assert {path.name for path in (tmp_path / "out").glob("prod.*")} == {
        "prod.json",
        "prod.html",
        "prod.prom",
        "prod.junit.xml",
    }
    assert "ansible-playbook unstick.mco.remediate -l prod" in (tmp_path / "out" / "fleet" / "index.html").read_text()

    found = clusters["prod"]["changes"]["new"]
    morning(tmp_path, hosts, slack)
    assert slack.texts == []

    set_sources(quick, {})
    finished, clusters = morning(tmp_path, hosts, slack, "--limit", "prod")
    assert (finished.returncode, clusters["prod"]["changes"]["resolved"]) == (0, found)
    assert "RESOLVED on prod" in slack.texts[0] and clusters["dead"]["earlier"]


@pytest.mark.thorough
def test_a_message_that_was_refused_fails_the_job_and_goes_out_with_the_next(quick, slack, tmp_path):
    hosts = {"prod": member(quick, mco_fail_on="never"), "typo": {"mco_fail_on": "never", "mco_stuck_afer": 1}}
    slack.is_open = False
    finished, _clusters = morning(tmp_path, hosts, slack, "-vvv")
    assert "refused with HTTP 403" in finished.stdout and "mco_check_prod" in finished.stdout
    slack.is_open = True
    morning(tmp_path, hosts, slack, "--check")
    assert slack.texts == []
    morning(tmp_path, hosts, slack)
    assert slack.texts[0].count("on prod") == slack.texts[0].count("UNKNOWN typo") == 1
    morning(tmp_path, hosts, slack)
    assert slack.texts == []


@pytest.mark.thorough
def test_the_log_of_forty_clusters_fits_a_few_screens(lab, second_lab, dead, tmp_path):
    members = [member(lab.load("healthy", "4.20"))] * 7 + [member(second_lab.load("node_down", "4.20"))] * 2 + [dead]
    finished, clusters = run("health_check", tmp_path, {f"c{number:02}": members[number % 10] for number in range(40)})
    assert list(column(clusters, "status").values()).count("stuck") == 8
    assert len(finished.stdout.splitlines()) < 200 and finished.stdout.count("\nNEXT ") == 8


def promtool(*arguments, text=None):
    done = subprocess.run([PROMTOOL, *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.skipif(not PROMTOOL, reason="needs promtool, which `make thorough` fetches")
def test_promtool_accepts_the_metrics_and_each_alert_fires_for_its_cluster_alone(tmp_path):
    promtool("check", "metrics", text=render_metrics(hostile_fleet()["clusters"]))
    promtool("check", "rules", ALERTS)

    def with_pool(name, findings=(), **states):
        report = report_of(name)
        return {**report, "pools": [{**report["pools"][0], **states}], "findings": list(findings)}

    def finding(rule, severity):
        return {"rule": rule, "severity": severity, "ignored": False}

    clusters = {
        "": report_of("calm"),
        "-": with_pool("waiting", [finding("run_in_progress", "info")], paused=True),
        "MCOClusterStuck": {**stuck("stuck"), "pools": []},
        "MCOClusterAtRisk": with_pool("risky", [finding("pool_paused", "warning")]),
        "MCOClusterUnknown": unknown_report("dead", "no", live=True),
        "MCOPoolDegraded": with_pool("degraded", degraded=True),
        "MCOPoolPaused": with_pool("paused", paused=True),
        "MCOCheckStale": report_of("forgotten"),
    }
    times = {name: "1970-01-01T00:00:00Z" if name == "MCOCheckStale" else "1970-01-02T00:00:00Z" for name in clusters}
    metrics = render_metrics([{**report, "observed_at": times[name]} for name, report in clusters.items()])
    samples = [line.rpartition(" ") for line in metrics.splitlines() if not line.startswith("#")]

    def firing(expected):
        labels = [f'{{alertname="{alert}", cluster="{cluster}"}}' for alert, cluster in expected]
        expression = 'count by (alertname, cluster) (ALERTS{alertstate="firing"})'
        return [
            {"expr": expression, "eval_time": "27h", "exp_samples": [{"labels": each, "value": 1} for each in labels]}
        ]

    tests = [
        {
            "interval": "5m",
            "input_series": [{"series": series, "values": f"{value}+0x330"} for series, _space, value in samples],
            "promql_expr_test": firing((name, report["cluster"]) for name, report in clusters.items() if name[1:]),
        },
        {"interval": "5m", "promql_expr_test": firing([("MCOCheckMissing", "")])},
    ]
    tests[1]["promql_expr_test"][0]["exp_samples"][0]["labels"] = '{alertname="MCOCheckMissing"}'
    (tmp_path / "test.yml").write_text(
        yaml.safe_dump({"rule_files": [str(ALERTS)], "evaluation_interval": "5m", "tests": tests})
    )
    promtool("test", "rules", tmp_path / "test.yml")
