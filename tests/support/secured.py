"""A real broker with TLS, SASL/SCRAM and ACLs."""

import subprocess
from contextlib import contextmanager

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from driftgauge.streaming.settings import Cluster
from driftgauge.streaming.topics import connect
from tests.support.commands import eventually
from tools.broker import Broker, free_port

PASSWORD = "correct=horse #battery"
RESOURCES = {
    "Topic": ResourceType.TOPIC,
    "Group": ResourceType.GROUP,
    "TransactionalId": ResourceType.TRANSACTIONAL_ID,
}


class Secured:
    """`address` is the secured listener. `open_address` is a plain one, where tests are the superuser."""

    def __init__(self, address, open_address, certificate):
        self.address, self.open_address, self.certificate = address, open_address, certificate
        self.admin = connect(Cluster(open_address))

    def properties(self, user):
        return {
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(self.certificate),
            "sasl.mechanism": "SCRAM-SHA-512",
            "sasl.username": user,
            "sasl.password": PASSWORD,
        }

    def add_user(self, user, acls):
        """`acls` are (resource type, name, operation). A name that ends in * is a prefix."""
        scram = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        credential = UserScramCredentialUpsertion(user, scram, PASSWORD.encode())
        self.admin.alter_user_scram_credentials([credential])[user].result()
        bindings = [_binding(user, *acl) for acl in acls]
        for created in self.admin.create_acls(bindings).values() if bindings else ():
            created.result()
        pattern, operation, permission = ResourcePatternType.ANY, AclOperation.ANY, AclPermissionType.ANY
        of_user = AclBindingFilter(
            ResourceType.ANY, None, pattern, f"User:{user}", None, operation, permission
        )
        eventually(lambda: len(self.admin.describe_acls(of_user).result()) == len(set(acls)))
        eventually(lambda: not self.admin.describe_user_scram_credentials([user])[user].exception())
        return self.properties(user)


def _binding(user, resource, name, operation):
    pattern = ResourcePatternType.PREFIXED if name.endswith("*") else ResourcePatternType.LITERAL
    allowed = AclOperation[operation.replace("Configs", "_Configs").upper()]
    return AclBinding(
        RESOURCES[resource],
        name.removesuffix("*"),
        pattern,
        f"User:{user}",
        "*",
        allowed,
        AclPermissionType.ALLOW,
    )


@contextmanager
def secured_broker(folder):
    key, certificate, both = folder / "key.pem", folder / "certificate.pem", folder / "broker.pem"
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", *subject]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    both.write_text(key.read_text() + certificate.read_text())
    address = f"127.0.0.1:{free_port()}"
    broker = Broker(
        settings={
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": both,
            "sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
                "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            ),
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
        }
    )
    broker.settings["listeners"] += f",SASL_SSL://{address}"
    with broker:
        yield Secured(address, broker.address, certificate)
