"""TLS and SASL, through a gateway that does both in front of a broker that can do neither."""

import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import suppress

import pytest

from clickflock.errors import UserError
from tests.sources.reading import Reader, replay
from tests.support.kafka import Noida
from tests.support.needs import program

HANDSHAKE, VERSIONS, AUTHENTICATE = 17, 18, 36
PASSWORD = "hunter2-hunter2"


def receive(stream):
    return stream.read(int.from_bytes(stream.read(4)))


def framed(message):
    return struct.pack(">i", len(message)) + message


class Gateway(socketserver.BaseRequestHandler):
    def handle(self):
        with (
            suppress(OSError),
            self.server.tls.wrap_socket(self.request, server_side=True) as client,
            socket.create_connection(("127.0.0.1", self.server.broker_port)) as self.broker,
        ):
            requests, self.answers, self.logged_in = client.makefile("rb"), self.broker.makefile("rb"), False
            while (request := receive(requests)) and (answer := self.answer(request)):
                client.sendall(framed(answer))

    def answer(self, request):
        (key, version), number = struct.unpack(">hh", request[:4]), request[4:8]
        if key == HANDSHAKE:
            return number + struct.pack(">hih", 0, 1, 5) + b"PLAIN"
        if key == AUTHENTICATE:
            self.logged_in = request.endswith(f"\0reader\0{PASSWORD}".encode())
            return number + struct.pack(">hhi", 0 if self.logged_in else 58, -1, 0)
        if key != VERSIONS and not self.logged_in:
            return None
        self.broker.sendall(framed(request))
        answer = receive(self.answers)
        if key == VERSIONS and version >= 3 and answer[4:6] == b"\0\0":
            apis = [answer[7 + 7 * index :][:7] for index in range(answer[6] - 1)]
            offered = [api for api in apis if api[1] not in (HANDSHAKE, AUTHENTICATE)]
            offered += [struct.pack(">hhhx", HANDSHAKE, 0, 1), struct.pack(">hhhx", AUTHENTICATE, 0, 0)]
            return answer[:6] + bytes([len(offered) + 1]) + b"".join(offered) + answer[7 + 7 * len(apis) :]
        ports = self.server.broker_port, self.server.server_address[1]
        return answer.replace(*(b"127.0.0.1" + struct.pack(">i", port) for port in ports))


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """The URL of a topic with one record, and the settings that open it."""
    folder = tmp_path_factory.mktemp("tls")
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    with Noida(folder) as broker, socketserver.ThreadingTCPServer(("127.0.0.1", 0), Gateway) as server:
        server.daemon_threads, server.broker_port = True, int(broker.address.split(":")[1])
        server.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
        server.tls.load_cert_chain(certificate, key)
        server.tls.verify_mode = ssl.CERT_REQUIRED
        threading.Thread(target=server.serve_forever, daemon=True).start()
        broker.send(url := broker.new_topic(1), [b"line"])
        settings = {"ca_file": certificate, "cert_file": certificate, "key_file": key}
        settings |= {"username": "reader", "password": PASSWORD}
        yield url.replace(broker.address, f"127.0.0.1:{server.server_address[1]}"), settings
        server.shutdown()


def test_a_topic_is_read_with_a_client_certificate_and_a_password(guarded, client):
    url, settings = guarded
    assert replay(url, settings={"kafka": {"client": client, "timeout": 60, **settings}}).lines == [b"line"]


@pytest.mark.parametrize(
    ("wrong", "cause"), [({"password": "hunter3"}, "authentication"), ({"ca_file": None}, "certificate")]
)
def test_a_refusal_names_its_cause_and_no_password(guarded, client, wrong, cause):
    url, settings = guarded
    for timeout in 1, 4, 16, 60:  # a busy machine may need longer to get as far as the refusal
        with pytest.raises(UserError) as refusal:
            Reader(url, settings={"kafka": {"client": client, "timeout": timeout, **settings, **wrong}})
        assert "hunter" not in str(refusal.value)
        if cause in str(refusal.value).lower():
            break
    assert cause in str(refusal.value).lower()
