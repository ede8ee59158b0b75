"""A company's proxy on loopback: the only way to an https address, which it serves with a certificate of its own."""

from __future__ import annotations

import contextlib
import datetime
import ipaddress
import select
import socket
import socketserver
import ssl
import threading
from pathlib import Path
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

_HOST = "127.0.0.1"


class Proxy:
    """Whatever a client asks to CONNECT to, it gets TLS in front of `upstream`, which is a gateway's URL."""

    def __init__(self, directory: Path) -> None:
        self.upstream = ""
        self.targets: list[str] = []  # Of every request, in order.
        self.certificate = directory / "proxy.pem"
        self._tls = _self_signed(self.certificate, directory / "proxy.key")
        self._closed_port = socket.socket()  # It never listens, so a client that avoids the proxy is refused.
        self._closed_port.bind((_HOST, 0))
        self.hidden_url = f"https://{_HOST}:{self._closed_port.getsockname()[1]}"
        self._server = socketserver.ThreadingTCPServer((_HOST, 0), lambda client, *_: self._serve(client))
        self._server.daemon_threads = True
        self.url = f"http://{_HOST}:{self._server.server_address[1]}"

    def __enter__(self) -> Proxy:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self._closed_port.close()

    def _serve(self, client: socket.socket) -> None:
        with client.makefile("rb") as head:
            method, target, _version = head.readline().decode().split()
            while head.readline().strip():
                pass
        self.targets.append(target)
        if method != "CONNECT":
            client.sendall(b"HTTP/1.1 405 Method Not Allowed\r\nContent-Length: 0\r\n\r\n")
            return
        client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with (
            contextlib.suppress(OSError),  # A client may refuse the certificate, or just leave.
            self._tls.wrap_socket(client, server_side=True) as near,
            socket.create_connection((_HOST, urlsplit(self.upstream).port)) as far,
        ):
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(65536):
                (far if ready is near else near).sendall(data)


def _self_signed(certificate_path: Path, key_path: Path) -> ssl.SSLContext:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "lab proxy")])
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(_HOST))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    certificate_path.write_bytes(certificate.public_bytes(Encoding.PEM))
    key_path.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate_path, key_path)
    return context
