"""Usage: serve-keystone.py ADDRESS PORT. Sets Keystone up in the working directory and serves it."""

import datetime
import ipaddress
import os
import sys
from pathlib import Path

from cryptography import x509
from cryptography.fernet import Fernet
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from gunicorn.app.base import BaseApplication
from keystone.cmd import cli

address, port = sys.argv[1:]
del sys.argv[1:]
here = Path.cwd()


def issue(name, key, signer, extension):
    subject, issuer = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (name, "ca"))
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day)
    certificate = builder.add_extension(extension, critical=False).sign(signer, hashes.SHA256())
    Path(f"{name}.crt").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))


ca_key, server_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
issue("ca", ca_key, ca_key, x509.BasicConstraints(ca=True, path_length=0))
issue("server", server_key, ca_key, x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))]))
Path("server.key").write_bytes(
    server_key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
)

Path("keys").mkdir(0o700)
Path("keys/0").write_bytes(Fernet.generate_key())
Path("keystone.conf").write_text(f"""
[database]
connection = sqlite:///{here}/keystone.db
sqlite_synchronous = false
[identity]
password_hash_rounds = 4
[security_compliance]
lockout_failure_attempts = 2
[fernet_tokens]
key_repository = {here}/keys
[fernet_receipts]
key_repository = {here}/keys
[credential]
key_repository = {here}/keys
""")
os.environ["OS_KEYSTONE_CONFIG_DIR"] = str(here)

# Each command needs a process of its own. A fork spares it the seconds of importing Keystone.
for command in ("db_sync", "bootstrap"):
    if os.fork() == 0:
        cli.main(["keystone-manage", "--config-file", "keystone.conf", command])
        sys.exit()
    if os.wait()[1]:
        sys.exit(f"{command} failed")


class Server(BaseApplication):
    def load_config(self):
        for key, value in {"bind": f"{address}:{port}", "certfile": "server.crt", "keyfile": "server.key"}.items():
            self.cfg.set(key, value)
        # Its worker imports much, and may share the machine with Spark.
        self.cfg.set("timeout", 0)
        self.cfg.set("control_socket_disable", True)

    def load(self):
        from keystone.wsgi.api import application

        return application


Server().run()
