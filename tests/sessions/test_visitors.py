import ipaddress
import random
import subprocess
import sys

import numba
import numpy as np
import pytest

from clickflock.sessions.visitors import keyed
from tests.support.logs import BROWSER, address, cut, line, sessions


def visitor(client, forwarded=None, **settings):
    more = f' "{forwarded}"' if forwarded else ""
    return sessions([line(0, client=client, more=more)], visitor=settings)[0]["visitor"]


def test_the_keyed_hash_is_siphash_1_3():
    # With this seed Python hashes bytes by SipHash-1-3 under a key of zeros.
    words = np.array([0x0123456789ABCDEF, -2], "<i8")
    script = f"import sys; assert sys.hash_info.algorithm == 'siphash13'; print(hash({words.tobytes()}))"
    expected = subprocess.check_output([sys.executable, "-c", script], env={"PYTHONHASHSEED": "0"})
    hashed = numba.njit(lambda key, a, b: keyed(key, a, b))
    assert hashed(np.zeros(2, np.int64), *words) == int(expected)
    assert hashed(np.array([0, 1]), *words) != int(expected)


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("10.0.0.1", "203.0.113.7", "203.0.113.7"),
        ("10.0.0.1", "198.51.100.1, 203.0.113.7, 192.168.1.1", "203.0.113.7"),
        ("10.0.0.1", "203.0.113.7:51234", "203.0.113.7"),
        ("::1", "[2001:db8::7]:443", "2001:db8::7"),
        ("fd00::2", "198.51.100.1,+2001:db8::7", "2001:db8::7"),
        ("::ffff:10.0.0.1", "203.0.113.7", "203.0.113.7"),
        ("10.0.0.1", "10.9.9.9, 10.0.0.2", "10.9.9.9"),
        ("10.0.0.1", "-", "10.0.0.1"),
        ("203.0.113.7", "198.51.100.1", "203.0.113.7"),
        ("10.0.0.1.example.org", "198.51.100.1", "10.0.0.1.example.org"),
        ("u.ex", "198.51.100.1", "u.ex"),
        ("unix:", "198.51.100.1", "198.51.100.1"),
    ],
)
def test_forwarded_for_is_read_from_the_right_past_trusted_proxies(peer, forwarded, client):
    assert visitor(peer, forwarded) == visitor(client)


def test_networks_are_matched_as_the_standard_library_does():
    draw = random.Random(0)
    for _ in range(60):
        kind, bits = draw.choice([(ipaddress.IPv4Address, 32), (ipaddress.IPv6Address, 128)])
        base = 0x40 << bits - 8 | draw.getrandbits(bits - 8) & ~(0xFFFFFFFF << draw.randrange(0, bits, 16))
        base |= 0x40 << bits - 8
        network = ipaddress.ip_network((kind(base), draw.randint(8, bits)), strict=False)
        peer = kind(base ^ 1 << draw.randrange(bits - 8))
        is_believed = visitor(peer, "203.0.113.7", trusted_proxies=[str(network)]) == visitor("203.0.113.7")
        assert is_believed == (peer in network)


def test_a_cookie_outlasts_an_address_and_an_address_stands_in_for_a_missing_cookie():
    form = '$remote_addr - - [$time_local] "$request" $status 5 "-" "$http_user_agent" "$http_cookie"'
    cookies = ("x=1; sid=a", "sid=a", "sid=b", "-")
    log = [line(i, f"/p{i}", address(i), more=f' "{cookie}"') for i, cookie in enumerate(cookies)]
    found, cutter = cut(log, format={"name": form}, visitor={"cookie": "sid"})
    assert [session["pages"] for session in found] == [["/p0", "/p1"], ["/p2"], ["/p3"]]
    assert cutter.intake.cleaner.visitor(named="a") == found[0]["visitor"]
    assert cutter.intake.cleaner.visitor(address(3), BROWSER) == found[2]["visitor"]


def test_a_log_of_one_proxys_address_is_called_out():
    behind = [line(i, client="10.0.0.1", agent=f"{BROWSER}.{i % 9}") for i in range(200)]
    assert "X-Forwarded-For" in cut(behind)[1].totals().warnings[0]
    forwarded = [line(i, client="10.0.0.1", more=f' "{address(i % 50)}"') for i in range(900)]
    assert cut(forwarded)[1].totals().warnings == []
