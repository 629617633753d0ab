"""Named objects in a local folder or in S3, GCS or Azure, behind one small interface."""

from collections.abc import Mapping
from pathlib import Path

from clickflock.storage.contract import Store
from clickflock.storage.folder import Folder


def open_store(url: str, options: Mapping[str, str]) -> Store:
    """The store at a path or an `s3://`, `gs://` or `az://` URL. Nothing is contacted or created yet."""
    path = url.removeprefix("file://")
    if "://" not in path:
        return Folder(Path(path).expanduser())
    from clickflock.storage.bucket import Bucket

    return Bucket(url, options)
