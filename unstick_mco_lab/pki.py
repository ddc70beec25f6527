"""Throw-away certificates for one lab."""

from __future__ import annotations

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

LOOPBACK = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("localhost")])
SIGNS_CERTIFICATES = x509.KeyUsage(True, False, False, False, False, True, True, False, False)


class Authority:
    def __init__(self, folder):
        self._folder = folder
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _name("lab-ca")
        self.ca_file, _ = self._sign("ca", self._name, self._key, [x509.BasicConstraints(True, 0), SIGNS_CERTIFICATES])

    def issue(self, user, groups=()):
        """Paths of a certificate and its key, good for a client or a loopback server."""
        return self._sign(user, _name(user, groups), ec.generate_private_key(ec.SECP256R1()), [LOOPBACK])

    def _sign(self, stem, subject, key, extensions):
        now, margin = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=2)
        builder = x509.CertificateBuilder(
            self._name, subject, key.public_key(), x509.random_serial_number(), now - margin, now + margin
        )
        identifiers = [
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
        ]
        for extension in [*extensions, *identifiers]:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        certificate, key_file = self._folder / f"{stem}.crt", self._folder / f"{stem}.key"
        pem = serialization.Encoding.PEM
        certificate.write_bytes(builder.sign(self._key, hashes.SHA256()).public_bytes(pem))
        key_file.write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
        )
        return certificate, key_file


def _name(common_name, groups=()):
    organisations = [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group) for group in groups]
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name), *organisations])
