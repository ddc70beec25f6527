"""Awkward sources through upstream's own controller, where the lab is given one: the model must render the same."""

import base64
import gzip

import pytest

from plugins.module_utils._operations.pool_wait import POOL_WAIT
from tests.integration.calls import call
from unstick_mco_lab.manifests import machine_config

ZIPPED = {"source": "data:;base64," + base64.b64encode(gzip.compress(b"zipped")).decode(), "compression": "gzip"}


def file(path, source="data:,text", **more):
    return {"filesystem": "root", "path": path, "contents": {"source": source}, **more}


def unit(name, dropin, **more):
    return {"name": name, "dropins": [{"name": dropin, "contents": "[Service]\nNice=1\n"}], **more}


SOURCES = {
    "50-first": (
        "3.1.0",
        [
            file("/etc/a", mode=0o600, user={"name": "core"}),
            file("/etc/b", contents=ZIPPED),
            file("/etc/c", contents=ZIPPED),
        ],
        [unit("a.service", "1.conf", contents="[Unit]\n", enabled=True), unit("b.service", "1.conf", mask=True)],
    ),
    "51-spec2": (
        "2.2.0",
        [file("/etc/a", "data:,one", mode=0o400), file("/etc/a", "data:,two"), file("/etc//d"), file("/etc/e", "")],
        [
            unit("a.service", "2.conf", contents=""),
            unit("b.service", "1.conf", mask=False, enable=True),
            unit("c.service", "1.conf", contents="[Unit]\n"),
            unit("c.service", "2.conf", enable=True, enabled=False),
        ],
    ),
    "52-last": (
        "3.0.0",
        [
            file("/etc/b"),
            {"path": "/etc/c", "mode": 0o640},
            {"path": "/etc/f", "Mode": 0o600, "overwrite": False, "comment": "unknown"},
        ],
        [{"name": "crio.service", "dropIns": [{"name": "9.conf", "contents": ""}]}],
    ),
}


def test_the_model_renders_what_upstream_does(lab):
    if not lab.upstream:
        pytest.skip("the lab runs the stand-in controller")
    lab.load("healthy", "4.6", nodes={})
    for name, (version, files, units) in SOURCES.items():
        config = {
            "ignition": {"version": version},
            "storage": {"files": files},
            "systemd": {"units": units},
            "passwd": {"users": [{"name": "core", "sshAuthorizedKeys": ["ssh-rsa shared", f"ssh-rsa {name}"]}]},
        }
        lab.api.create(machine_config(name, "worker", config=config, kernelArguments=["quiet", f"{name} twice"]))
    result = call(POOL_WAIT, lab, objects=list(SOURCES), wait_until="rendered", settle_timeout=60)
    assert not result.get("failed"), (result["msg"], [finding["evidence"] for finding in result["report"]["findings"]])
