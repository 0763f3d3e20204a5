"""A deployment's own certificate authority, and the certificates that its pods show each other.

Pods trust that authority alone. Each certificate has only its own program's names, as the
manifests spell them, so that no pod can pass for another.
"""

from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple, Self

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.x509.oid import ExtendedKeyUsageOID

from riverlog_cli.errors import CannotRun
from riverlog_cli.services import SERVICES

AUTHORITY_FILES = ("ca.key", "ca.crt")

_AUTHORITY_LIFE = timedelta(days=30 * 365)
# Expiry would stop all play, and guards against little: a leaked key needs a new authority.
_LIFE = timedelta(days=10 * 365)
_CLOCK_SKEW = timedelta(days=1)
_NATS_NODES = [f"nats-{number}.nats-peers" for number in range(5)]
_HOSTS = {name: [name] for name in SERVICES} | {"nats": ["nats", *_NATS_NODES]}
_PEM = serialization.Encoding.PEM


class Authority(NamedTuple):
    key: ec.EllipticCurvePrivateKey
    certificate: x509.Certificate

    @classmethod
    def generate(cls, now: datetime) -> Self:
        key = ec.generate_private_key(ec.SECP256R1())
        name = x509.Name.from_rfc4514_string("CN=Riverlog pods")
        draft = _draft(name, name, key, now, now + _AUTHORITY_LIFE, is_authority=True)
        return cls(key, draft.sign(key, SHA256()))

    @classmethod
    def read(cls, folder: Path) -> Self:
        key_file, certificate_file = (folder / name for name in AUTHORITY_FILES)
        try:
            key = serialization.load_pem_private_key(key_file.read_bytes(), None)
            certificate = x509.load_pem_x509_certificate(certificate_file.read_bytes())
        except (ValueError, TypeError, UnsupportedAlgorithm):
            pass
        else:
            is_pair = key.public_key() == certificate.public_key()
            if is_pair and isinstance(key, ec.EllipticCurvePrivateKey):
                return cls(key, certificate)
        raise CannotRun(
            f"{key_file} and {certificate_file} are not a pair that `riverlog secrets` made: "
            "restore them from a backup."
        )

    def own_files(self) -> dict[str, str]:
        return _files("ca", self.key, self.certificate)

    def expiry(self, now: datetime) -> datetime:
        """Of the certificates that it issues now."""
        return min(now + _LIFE, self.certificate.not_valid_after_utc)

    def issue(self, now: datetime) -> dict[str, str]:
        """A new NAME.key and NAME.crt for each program."""
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key())
        files: dict[str, str] = {}
        for program, hosts in _HOSTS.items():
            key = ec.generate_private_key(ec.SECP256R1())
            subject = x509.Name.from_rfc4514_string(f"CN={program}")
            # `kubectl exec` and `kubectl port-forward` reach a pod as localhost.
            names = x509.SubjectAlternativeName(map(x509.DNSName, [*hosts, "localhost"]))
            uses = [ExtendedKeyUsageOID.SERVER_AUTH]
            if program == "nats":  # Both ends of a route show their certificates.
                uses.append(ExtendedKeyUsageOID.CLIENT_AUTH)
            draft = _draft(subject, self.certificate.subject, key, now, self.expiry(now))
            for extension in (issuer, names, x509.ExtendedKeyUsage(uses)):
                draft = draft.add_extension(extension, critical=False)
            files |= _files(program, key, draft.sign(self.key, SHA256()))
        return files


def _draft(
    subject: x509.Name,
    issuer: x509.Name,
    key: ec.EllipticCurvePrivateKey,
    now: datetime,
    expiry: datetime,
    is_authority: bool = False,
) -> x509.CertificateBuilder:
    usage = x509.KeyUsage(
        digital_signature=not is_authority,
        key_cert_sign=is_authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    public_key, serial = key.public_key(), x509.random_serial_number()
    return (
        x509.CertificateBuilder(issuer, subject, public_key, serial, now - _CLOCK_SKEW, expiry)
        .add_extension(x509.BasicConstraints(is_authority, None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(public_key), critical=False)
    )


def _files(
    name: str, key: ec.EllipticCurvePrivateKey, certificate: x509.Certificate
) -> dict[str, str]:
    plain = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return {
        f"{name}.key": key.private_bytes(_PEM, *plain).decode(),
        f"{name}.crt": certificate.public_bytes(_PEM).decode(),
    }
