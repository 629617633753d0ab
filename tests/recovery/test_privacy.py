import json

import pytest

from tests.exports.traffic import read
from tests.support.daemon import clickflock

FORMAT = (
    '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent'
    ' "$http_referer" "$http_user_agent" "$http_x_forwarded_for" "$http_cookie"'
)
PRIVATE = ["203.0.113.", "198.51.100.", "crumb", "needle", "whisper", "someone", "hush-hush"]


def lines():
    for n in range(3000):
        visitor, time = n // 4, f"01/Mar/2024:{n // 600:02}:{n // 10 % 60:02}:{n % 10:02} +0000"
        request = f"GET /{'abc'[visitor % 3]}/{'xy'[n % 2]}?q=needle{n} HTTP/1.1"
        referrer = f"https://{'someone:whisper@' * (n % 3 == 0)}search.example/?q=whisper{n}"
        status = 200 if n % 50 else 404
        yield (
            f'203.0.113.{visitor % 250} - someone{visitor} [{time}] "{request}" {status} 1'
            f' "{referrer}" "Mozilla/5.0 (X11)" "198.51.100.{visitor % 250}" "sid=crumb{visitor}"\n'
        )
        if n % 500 == 499:
            yield "203.0.113.9 a broken line ?q=needle sid=crumb\n"
    yield "203.0.113.9 - - [a half-written line ?q=needle"


@pytest.mark.parametrize(("visitor", "export"), [("cookie=sid", "out.parquet"), ("field=user", "out.jsonl")])
def test_no_address_cookie_query_or_key_is_stored_exported_or_logged(tmp_path, visitor, export):
    (tmp_path / "access.log").write_text("".join(lines()))
    done = clickflock(
        *("replay", "access.log", "--format", FORMAT, "--state", "state", "--sessions-out", export, "--json"),
        *("--snapshot-every", "0", "--set", "source.chunk_bytes=30000"),
        *("--set", f"visitor.{visitor}", "--set", "log.level=debug"),
        env={"CLICKFLOCK_VISITOR_KEY": "hush-hush", "CLICKFLOCK_TOKEN": "hush-hush-hush-hush-hush"},
        cwd=tmp_path,
    )
    stored = b"".join(path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file())
    records = read(tmp_path / export)
    assert len(records) == 750 and b"/a/x" in stored and b"search.example" in stored
    everything = stored + (json.dumps(records) + done.stdout + done.stderr).encode()
    assert [text for text in PRIVATE if text.encode() in everything] == []
