"""The readers under test. Each draws one input and reads it; anything but InputError is a failure.

To add one, write a function of a random generator and a scratch folder, and mark it with @reader.
"""

import bz2
import gzip
import json
import lzma
import tarfile
from functools import partial

from plugins.module_utils._base.redaction import scrub_text
from plugins.module_utils._kube import kinds
from plugins.module_utils._kube.selectors import selects
from plugins.module_utils._mco.daemon.messages import classify
from plugins.module_utils._mco.ignition.files import decode_source, encode_source, files_of, units_of
from plugins.module_utils._sources.dumps.documents import parse_documents
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.fuzz.mutations import mutate_bytes, mutate_value, repeat_a_piece
from tests.unit.builders import machine_config, node, obj, pool
from tests.unit.sources.dumps import samples

READERS = {}

DRAINING = node("worker-1", "worker", "rendered-worker-00", "rendered-worker-a1", "Working", cordoned=True)
OBJECTS = [*samples.cluster(), DRAINING, obj(kinds.PROXY, "cluster"), obj(kinds.KUBELET_CONFIG, "pods")]
LIST = samples.to_yaml(samples.as_list(OBJECTS))
LAYOUTS = [
    samples.must_gather(OBJECTS) | {samples.log_path("machine-config-daemon-x1"): b"a line\n"},
    samples.insights(OBJECTS),
    {"all.yaml": LIST, "node.json": samples.to_json(DRAINING)},
]
TARS = [*map(samples.tar_of, LAYOUTS), samples.tar_of(LAYOUTS[0], tarfile.GNU_FORMAT)]
COMPRESSORS = [
    bytes,
    partial(gzip.compress, mtime=0),
    partial(bz2.compress, compresslevel=1),
    partial(lzma.compress, preset=0),
]
ARCHIVES = [
    *(compress(tar) for tar in TARS for compress in COMPRESSORS),
    *map(samples.zip_of, LAYOUTS),
    samples.zip_of({"inner.tar": TARS[0]}),
]
DOCUMENTS = [LIST, samples.to_json(DRAINING), b"$ oc get\na: &a {b: [1, 0644, ~]}\n---\nc: {<<: *a}\nd: |\n  e\n"]
CONFIG = machine_config("a", files={"/a": "b"}, units=[{"name": "c", "dropins": [{"name": "d", "contents": "e"}]}])
MESSAGES = [
    b'unexpected on-disk state validating against rendered-worker-a1: content mismatch for file "/etc/motd"',
    b'expected target osImageURL "quay.io/a@sha256:11", have "quay.io/a@sha256:22"',
    b'error when evicting pods/"web-1" -n "shop": global timeout reached: 1m30s',
    b"failed to run command nice (6 tries): podman pull: proxyconnect tcp: dial tcp: lookup proxy: no such host",
    b'machineconfig.machineconfiguration.openshift.io "rendered-master-a1" not found',
    b"can't reconcile config rendered-a with rendered-b: ignition disks section contains changes: unreconcilable",
    b'HTTP_PROXY=me:pw@a http://me:pw@b:1 {\\"auth\\": \\"abc\\"} token: abcdefghij',
    b"Bearer abcdefghijklmn data:;base64,YQ",
    b"-----BEGIN RSA PRIVATE KEY-----\nYQ\n-----END RSA PRIVATE KEY----- sha256~abc eyJhbGci x-token=1",
]


def reader(function):
    READERS[function.__name__] = function
    return function


def _changed_text(rng, samples):
    change = repeat_a_piece if rng.random() < 0.05 else mutate_bytes
    return change(rng, rng.choice(samples))


def _read_as_dump(scratch, data):
    (scratch / "dump").write_bytes(data)
    for item in read_dump(scratch / "dump").objects.values():
        assert item.name
        assert kinds.kind_of(item.raw["apiVersion"], item.raw["kind"]) in kinds.SNAPSHOT_KINDS


@reader
def archives(rng, scratch):
    if rng.random() < 0.5:
        _read_as_dump(scratch, mutate_bytes(rng, rng.choice(ARCHIVES)))
    else:
        # Damage under a valid checksum reaches the tar reader.
        _read_as_dump(scratch, rng.choice(COMPRESSORS[:2])(mutate_bytes(rng, rng.choice(TARS))))


@reader
def dump_files(rng, scratch):
    files = dict(rng.choice(LAYOUTS))
    name = rng.choice(list(files))
    if rng.random() < 0.3 or not name.endswith((".yaml", ".json")):
        new_name = mutate_bytes(rng, name.encode()).decode(errors="replace") if rng.random() < 0.3 else name
        files[new_name] = mutate_bytes(rng, files.pop(name))
    else:
        files[name] = samples.to_json(mutate_value(rng, parse_documents(files[name], name)))
    _read_as_dump(scratch, samples.tar_of(files))


@reader
def documents(rng, scratch):
    json.dumps(parse_documents(_changed_text(rng, DOCUMENTS), "input"), allow_nan=False)


@reader
def data_urls(rng, scratch):
    packed = gzip.compress(LIST, mtime=0)
    source = _changed_text(rng, [b"data:,a%20b", encode_source(packed).encode()]).decode(errors="surrogateescape")
    source = rng.choice((source, encode_source(mutate_bytes(rng, packed))))
    assert isinstance(decode_source(source, rng.choice(("", "gzip"))), bytes)


@reader
def ignition(rng, scratch):
    config = mutate_value(rng, CONFIG["spec"]["config"])
    texts = [file.text for file in files_of(config).values()] + [unit.contents for unit in units_of(config).values()]
    assert all(text is None or isinstance(text, str) for text in texts)


@reader
def selectors(rng, scratch):
    spec = pool("worker", "")["spec"]
    selector = mutate_value(rng, spec["nodeSelector"] | spec["machineConfigSelector"])
    labels = DRAINING["metadata"]["labels"] | {kinds.MCO_PREFIX + "role": mutate_value(rng, "worker")}
    assert selects(selector, labels) in (True, False)


@reader
def messages(rng, scratch):
    classify(_changed_text(rng, MESSAGES).decode(errors="replace"))


@reader
def redaction(rng, scratch):
    text = _changed_text(rng, MESSAGES).decode(errors="surrogateescape")
    assert b"\x1b" not in scrub_text(text + "\x1b").encode()
