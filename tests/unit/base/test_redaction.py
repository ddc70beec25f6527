import json

import pytest

from plugins.module_utils._base.redaction import clipped, scrub, scrub_text
from plugins.module_utils._mco.daemon.messages import quote
from tests.shared_data import SHARED, needs_shared

DIGEST = "sha256:" + "1" * 64
# Each has {} in the secret's place.
FORMS = [
    "proxyconnect user:{}@proxy:3128 refused",
    "allowedRegistries: robot:{}@registry.example.com:5000/p and quay.io",
    "registry_entry_invalid:{}@registry.example.com",
    "pulling org+robot:{}@quay.io/org/repo:tag@" + DIGEST,
    "a.io:5000,robot:{}@b.io",
    "HTTPS_PROXY=me@example.com:{}@10.0.0.1",
    "DB_PASSWORD={} next",
    "PGPASSWORD='{}' psql",
    "MYSQL_PWD={}",
    "AWS_SECRET_ACCESS_KEY={}",
    "password = {}",
    "client_secret={}",
    "clientSecret: {}",
    "passwordHash: {}",
    "  bindPassword: |\n    {}\nnext: 1",
    "token: {}",
    "X-Api-Key: {}",
    '{{"user": "me", "password": "{}"}}',
    "{{'access_token': '{}'}}",
    '{{"auths":{{"quay.io":{{"auth":"{}","email":"me@example.com"}}}}}}',
    "sent bearer {} to it",
    "Authorization: Token {}",
    "Cookie: session={}",
    "-o ProxyCommand=sshpass -p {} ssh bastion",
    "sshpass -p'{}' ssh",
    "oc login https://api:6443 -u admin -p {} --insecure",
    "tool --password {} --verbose",
    "skopeo copy --src-creds {} a b",
    "podman pull --creds={} image",
    "curl -u me:{} https://example.com",
    "machine example.com login me password {}",
    "https://example.com/a?x=1&access_token={}&y=2",
    "https://example.com/a?sig={}&y=2",
]
ORDINARY = [
    f"quay.io/org/repo:tag@{DIGEST}",
    f"ostree-unverified-image:containers-storage:registry:5000/repo@{DIGEST}",
    "node_drift:/etc/systemd/system/getty@tty1.service.d/10.conf",
    "rebase ostree-unverified-registry:registry.example.com/custom/os@latest: error",
    "node_drift:serial-getty@ttyS0.service",
    'secrets "pull-secret" not found',
    "secret: openshift-config/pull-secret",
    "pullSecret: my-registry",
    "failed to sync pull-secret: context deadline exceeded",
    "unable to retrieve auth token: invalid username/password: unauthorized",
    "open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file",
    "/etc/passwd: content differs",
    "invalid bearer token, service account token has expired",
    'Bearer realm="https://quay.io/v2/auth"',
    "core@10.0.0.1: Permission denied (publickey)",
    '{"name":"me","email":"me@example.com"}',
    '"passwd":{"users":[]}',
    "automountServiceAccountToken: false",
    "podman login --password-stdin --authfile /var/lib/kubelet/config.json",
    "journalctl -b -u crio -u kubelet",
    "ssh -p 2222 core@node",
    "k8s.io/client-go@v0.29.0/tools/cache/reflector.go:229: failed",
]


@pytest.mark.parametrize("escapes", range(3))
@pytest.mark.parametrize("form", FORMS)
def test_the_secret_is_masked_and_nothing_else(form, escapes):
    text, expected = form.format("S3cr3tXYZ"), form.format("****")
    for _ in range(escapes if "\n" not in form else 0):
        text, expected = json.dumps(text), json.dumps(expected)
    assert scrub_text(text) == scrub_text(expected) == expected


@pytest.mark.parametrize("password", ["a/b", "/ab", "123/ab", "a@b", "a:b", 'a"b', "a'b", "a,b", "a\\b", "ä&=?#"])
def test_a_password_may_hold_anything(password):
    entry = f"robot:{password}@registry.example.com:5000/p"
    assert scrub_text(json.dumps([entry, "quay.io"])) == '["robot:****@registry.example.com:5000/p", "quay.io"]'
    assert scrub_text(json.dumps({"password": f"{password} x", "a": "b"})) == '{"password": "****", "a": "b"}'


@pytest.mark.parametrize(
    "secret",
    [
        "$6$salt$abcdefghijk",
        "ghp_" + "a" * 36,
        "glpat-" + "a" * 20,
        "AKIA" + "A" * 16,
        "-----BEGIN OPENSSH PRIVATE KEY-----\nabc\n-----END OPENSSH PRIVATE KEY-----",
        "-----BEGIN PGP PRIVATE KEY BLOCK-----\nabc",
    ],
)
def test_some_secrets_are_known_by_their_shape(secret):
    assert scrub_text(secret) == "****"


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays(text):
    assert scrub_text(text) == text


def test_a_map_is_masked_by_its_keys():
    kept = {"pullSecret": "name", "/etc/passwd": "missing", "token": None}
    assert scrub({"db_password": "x", **kept}) == {"db_password": "****", **kept}


def test_text_is_masked_before_it_is_shortened():
    assert clipped("robot:" + "S" * 300 + "@quay.io", 200) == "robot:****@quay.io"
    assert "S3" not in quote("x " * 3990 + "robot:" + "S3" * 20 + "@quay.io")


@pytest.mark.parametrize(
    "unit", ["a:", "@", ":@", "a.b:1/", "\\", "token: a ", "token:", 'password="', "-u ", "oc login ", "sshpass ", " "]
)
def test_long_repetitive_text_is_read_to_its_end(unit):
    """A pattern that started over at each repeat would take many minutes."""
    assert scrub_text(unit * (100_000 // len(unit)) + "@h\n\nx password=y").endswith("password=****")


@needs_shared
def test_reported_messages_stay():
    messages = [json.loads(line)["message"] for line in (SHARED / "reports.jsonl").read_text().splitlines()]
    # Data URLs are file bodies.
    assert [
        text for text in messages if "data:" not in text and scrub_text(text).count("****") > text.count("****")
    ] == []
