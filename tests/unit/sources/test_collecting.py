"""A collected dump gives the findings of its source, and holds none of its secrets."""

import gzip
import json

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._mco.ignition.files import decode_source, encode_source
from plugins.module_utils._operations.collect import collected
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.shared_data import SHARED, public_dumps
from tests.unit.builders import machine_config, obj
from tests.unit.diagnosis.clusters import cluster
from tests.unit.product import diagnose

DUMPS = sorted([*SHARED.glob("field/*.json.gz"), *SHARED.glob("recorded/*/objects.json.gz"), *public_dumps()])
SECRET = "quite-plain-words"


def reread(snapshot, folder):
    (folder / "a.dump.json.gz").write_bytes(collected(snapshot)[0])
    return read_dump(folder / "a.dump.json.gz")


def verdict(snapshot):
    diagnosis = diagnose(snapshot, Options())
    findings = [(item.id, item.severity, item.objects, item.caused_by) for item in diagnosis.findings]
    return diagnosis.status, findings, [rule for rule, why in diagnosis.skipped]


def unpacked(dump):
    """The dump's text, and the bytes of every file in it."""
    parts = [gzip.decompress(dump)]

    def note_file(value):
        if str(value.get("source")).startswith("data:text"):
            parts.append(decode_source(value["source"], value.get("compression") or ""))
        return value

    json.loads(parts[0], object_hook=note_file)
    return b"\n".join(parts).decode(errors="replace")


@pytest.mark.parametrize(
    "path",
    [pytest.param(path, marks=() if "field" in path.parts else pytest.mark.thorough) for path in DUMPS],
    ids=lambda path: str(path.relative_to(SHARED)),
)
def test_the_findings_are_those_of_the_source(path, tmp_path):
    source = read_dump(path)
    assert verdict(reread(source, tmp_path)) == verdict(source)


def test_a_secret_that_no_pattern_knows_is_withheld_wherever_no_rule_reads():
    unit = {"name": "a.service", "contents": f"[Service]\nExecStart=/a {SECRET}", "dropins": [{"contents": SECRET}]}
    files = {
        "/etc/app": SECRET,
        "/etc/mco/proxy.env": f"HTTP_PROXY=http://{SECRET}",
        "/etc/crio/crio.conf.d/99-a": f'# {SECRET}\n[crio.runtime]\ndefault_env = ["KEY={SECRET}"]  # {SECRET}',
    }
    config = machine_config("50-a", "worker", files, [unit], kernelArguments=[f"rd.iscsi.password={SECRET}"])
    ignition, packed = config["spec"]["config"], encode_source(gzip.compress(SECRET.encode()))
    ignition["storage"]["files"] += [
        {"path": "/packed", "contents": {"source": packed, "compression": "gzip"}},
        {"path": "/remote", "contents": {"source": f"https://a/{SECRET}", "httpHeaders": [{"value": SECRET}]}},
        {"path": "/broken", "contents": {"source": f"data:;base64,{SECRET}", "inline": SECRET}},
        {"path": "/appended", "append": [{"source": f"data:,{SECRET}"}], "contents": SECRET},
        {"path": "/unlucky", "contents": {"source": f"data:,REDACTED{SECRET}"}},
    ]
    ignition["passwd"] = {"users": [{"name": "core", "passwordHash": SECRET, "sshAuthorizedKeys": [SECRET]}]}
    config["metadata"]["annotations"] = {"example.com/note": SECRET}
    container = {"name": "a", "args": [SECRET], "env": [{"name": "A", "value": SECRET}]}
    source = cluster(
        config,
        obj(kinds.POD, "a", {"containers": [container], "initContainers": [container]}, namespace="shop"),
        obj(kinds.CONTROLLER_CONFIG, "a", {"internalRegistryPullSecret": SECRET, "cloudProviderConfig": SECRET}),
        obj(kinds.MACHINE_OS_CONFIG, "a", {"containerFile": [{"content": SECRET}]}),
        obj(kinds.ACM_POLICY, "a", {"object-templates-raw": SECRET}, {"compliancyDetails": SECRET}, namespace="a"),
        logs={"w0": ["E0101 content mismatch for file (-want +got):", f"+  {SECRET}"]},
    )
    dump, saved = collected(source)
    assert SECRET not in unpacked(dump) and "default_env" in unpacked(dump)
    assert verdict(saved) == verdict(source)


def test_a_dump_that_has_lost_an_object_is_refused(tmp_path):
    listed = json.loads(gzip.decompress(collected(cluster())[0]))
    (tmp_path / "cut.json").write_text(json.dumps({**listed, "items": listed["items"][:-1]}))
    with pytest.raises(InputError, match="edited"):
        read_dump(tmp_path / "cut.json")


def test_a_saved_read_of_a_live_cluster_has_no_address_to_contact(tmp_path):
    saved = reread(cluster(), tmp_path)
    assert (saved.live, saved.connected, saved.server) == (True, False, "")
