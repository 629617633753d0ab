"""TLS, SASL and ACLs, through a gateway in front of a broker that has none. It lets no one into a group."""

import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import closing, suppress
from unittest.mock import Mock

import pytest

from clickflock.errors import UserError
from clickflock.sources.kafka.client import Address, KafkaFault, Partition
from tests.sources.reading import Reader, replay
from tests.support.kafka import Broker, Noida
from tests.support.needs import eventually, program

COORDINATOR, HANDSHAKE, VERSIONS, AUTHENTICATE = 10, 17, 18, 36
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
                if request[1] == AUTHENTICATE and not self.logged_in:
                    return

    def answer(self, request):
        (key, version), number = struct.unpack(">hh", request[:4]), request[4:8]
        if key == HANDSHAKE:
            return number + struct.pack(">hih", 0, 1, 5) + b"PLAIN"
        if key == AUTHENTICATE:
            self.logged_in = request.endswith(f"\0reader\0{PASSWORD}".encode())
            return number + struct.pack(">hhi", 0 if self.logged_in else 58, -1, 0)
        if key != VERSIONS and not self.logged_in:
            return None
        if key == COORDINATOR:
            return number + struct.pack(">ihhihi", 0, 30, -1, -1, 0, -1)
        self.broker.sendall(framed(request))
        answer = receive(self.answers)
        if key == VERSIONS and version >= 3 and answer[4:6] == b"\0\0":
            apis = [answer[7 + 7 * index :][:7] for index in range(answer[6] - 1)]
            offered = [api for api in apis if api[1] not in (COORDINATOR, HANDSHAKE, AUTHENTICATE)]
            offered += [struct.pack(">hhhx", COORDINATOR, 0, 2)]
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


def test_reading_needs_no_right_to_a_group(guarded, client):
    (brokers, topic), settings = Address.of(guarded[0]), guarded[1]
    with closing(Broker(brokers).cluster(client, **settings).consumer()) as consumer:
        consumer.assign({Partition(topic, 0): 0})
        assert eventually(lambda: consumer.poll(0.1))[0].values == [b"line"]
        assert not any(consumer.poll(0.1) for _ in range(20))


def test_a_member_that_is_shut_out_is_told_so_again_and_again(guarded, client):
    (brokers, topic), settings = Address.of(guarded[0]), guarded[1]
    with closing(Broker(brokers).cluster(client, **settings).consumer("readers")) as consumer:
        consumer.subscribe([topic], Mock())
        for _ in range(3):
            with pytest.raises(KafkaFault, match="readers; the brokers' ACLs"):
                eventually(lambda: consumer.poll(0.1), 30)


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
