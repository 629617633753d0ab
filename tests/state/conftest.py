import pytest

from clickflock.settings.state import StateSettings
from tests.support.minio import Minio


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def folder(tmp_path):
    return StateSettings(url=str(tmp_path / "deep" / "state"))


@pytest.fixture
def bucket(minio):
    return StateSettings(url=minio.new_url(), storage=minio.options)


@pytest.fixture(params=["folder", "bucket"])
def place(request):
    return request.getfixturevalue(request.param)
