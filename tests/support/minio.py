"""A real MinIO server on loopback."""

import os
import secrets
import subprocess
import urllib.request
from pathlib import Path

from obstore.store import S3Store

from tests.support.needs import eventually, free_port, program

BUCKET = "clickflock"


class Minio:
    """Serves `folder` while used as a context manager. It can be stopped and started on the same port."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.address = f"127.0.0.1:{free_port()}"
        # Given an endpoint and keys, no client looks for a cloud's metadata address.
        self.options = {
            "endpoint": f"http://{self.address}",
            "region": "us-east-1",
            "access_key_id": "testkey",
            "secret_access_key": "testsecret123",
        }
        self.environment = {f"CLICKFLOCK_STATE__STORAGE__{k.upper()}": v for k, v in self.options.items()}
        self.process = None

    def new_url(self):
        """An `s3://` URL with nothing under it."""
        return f"s3://{BUCKET}/{secrets.token_hex(6)}"

    def client(self, url):
        """A bare obstore client, to put or damage objects with."""
        return S3Store.from_url(url, config=self.options, client_options={"allow_http": True})

    def start(self):
        (self.folder / BUCKET).mkdir(parents=True, exist_ok=True)
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "MINIO_ROOT_USER": self.options["access_key_id"],
            "MINIO_ROOT_PASSWORD": self.options["secret_access_key"],
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
        }
        command = [program("minio"), "server", "--quiet", "--address", self.address, self.folder]
        self.process = subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        eventually(self._ready, every=0.1)

    def _ready(self):
        assert self.process.poll() is None, "MinIO exited"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://{self.address}/minio/health/cluster", timeout=5):
                return True
        except OSError:
            return False

    def stop(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
