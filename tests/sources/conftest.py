import pytest

from tests.support.kafka import CLIENTS, MockCluster, any_broker


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with any_broker(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture(scope="module")
def mock_cluster():
    with MockCluster() as server:
        yield server


@pytest.fixture(params=CLIENTS)
def client(request):
    return request.param
