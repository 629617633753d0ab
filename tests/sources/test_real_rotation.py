"""A real nginx under load, rotated by a real logrotate, while the reader is killed now and then."""

import gzip
import random
import subprocess
import threading
import time

import pytest

from tests.sources.reading import Reader
from tests.support.needs import program
from tests.support.webservers import Nginx

SECONDS = 3


@pytest.mark.parametrize("spec", ["access.log", "access.log*"])
@pytest.mark.parametrize("method", ["create\ndelaycompress", "create", "copytruncate"])
def test_every_line_that_reaches_a_rotation_is_read_once(tmp_path, method, spec):
    everything, rng = tmp_path / "never-rotated", random.Random(1)
    directive = (
        f"log_format custom '$connection $connection_requests $request.'; access_log {everything} custom;"
    )
    with Nginx(tmp_path / "nginx", directive) as nginx:
        reopen = "" if method == "copytruncate" else f"postrotate\nkill -USR1 {nginx.process.pid}\nendscript"
        (config := tmp_path / "rotate.conf").write_text(
            f"{nginx.log} {{\nrotate 999\ncompress\n{method}\n{reopen}\n}}\n"
        )
        reader = Reader(nginx.folder / spec, follow=True)
        saved = reader.state(), []
        load = subprocess.Popen(
            [program("wrk"), "-t1", "-c2", f"-d{SECONDS}s", nginx.url], stdout=subprocess.DEVNULL
        )

        def rotate():
            while load.poll() is None:
                time.sleep(0.2)
                subprocess.run([program("logrotate"), "-f", "-s", tmp_path / "status", config], check=True)

        (rotating := threading.Thread(target=rotate)).start()
        while rotating.is_alive():
            reader.idle(rng.uniform(0.05, 0.3))
            if rng.random() < 0.5:
                saved = reader.state(), list(reader.pairs)
            if rng.random() < 0.3:
                reader.source.close()
                time.sleep(rng.uniform(0, 0.5))
                reader = Reader(nginx.folder / spec, follow=True, state=saved[0])
                reader.pairs = list(saved[1])

    rotations = list(nginx.folder.glob("access.log*"))
    texts = [
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in rotations
    ]
    kept = {line for text in texts for line in text.split(b"\n")[:-1]}
    with reader:
        reader.until(lambda: len(reader.pairs) >= len(kept) and kept <= set(reader.lines))
        reader.idle()
    written = set(everything.read_bytes().splitlines())
    read = [line for line in reader.lines if line.endswith(b"HTTP/1.1.")]  # a copy can end within a line
    print(f"{len(rotations)} files; {len(written)} lines written, {len(kept)} kept, {len(read)} read")
    assert len(rotations) > 3 and len(written) > 1000
    assert len(read) == len(set(read)) and set(read) <= written
    if "delaycompress" in method:
        assert set(read) == written
