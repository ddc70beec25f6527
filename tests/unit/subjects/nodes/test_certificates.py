import base64

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding

from plugins.module_utils._kube import kinds
from tests.unit.builders import condition, node, obj
from tests.unit.diagnosis.clusters import (
    HOURS,
    OLD,
    alarms,
    born,
    judge,
)

DOWN = node("w0", "worker", OLD, ready=False)


def request(name, age, signer="kube-apiserver-client-kubelet", approved=False, of="w0"):
    subject = x509.Name.from_rfc4514_string(f"CN=system:node:{of},O=system:nodes")
    pem = (
        x509.CertificateSigningRequestBuilder()
        .subject_name(subject)
        .sign(Ed25519PrivateKey.generate(), None)
        .public_bytes(Encoding.PEM)
    )
    spec = {
        "signerName": f"kubernetes.io/{signer}",
        "username": "node-bootstrapper",
        "request": base64.b64encode(pem).decode(),
    }
    return born(obj(kinds.SIGNING_REQUEST, name, spec, {"conditions": [condition("Approved")] * approved}), age)


def test_a_node_that_is_down_for_its_certificate_gets_the_command_for_its_latest_request():
    diagnosis = judge(DOWN, request("csr-a", HOURS), request("csr-b", 60))
    cause, symptom = diagnosis.findings
    assert (cause.id, cause.severity, symptom.caused_by) == ("node_certificate_pending:client", "critical", (cause.id,))
    assert "`oc adm certificate approve csr-b`" in cause.advice and cause.names("Node") == ["w0"]


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        ([request("a", 60)], []),
        ([request("a", HOURS)], []),
        ([request("a", 900), request("b", 800, approved=True)], []),
        ([request("a", 900, "kube-apiserver-client")], []),
        ([request("a", 900, "kubelet-serving")], ["node_certificate_pending:serving"]),
        ([request("a", 900, of="new.example.com")], ["node_certificate_pending:client"]),
    ],
)
def test_only_a_kubelet_that_still_waits_counts(requests, expected):
    assert alarms(judge(*requests)) == expected
