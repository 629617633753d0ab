from tests.support.daemon import Daemon
from tests.support.needs import eventually


def test_the_demo_finds_its_six_kinds_keeps_going_and_cleans_up(tmp_path):
    with Daemon("demo", env={"TMPDIR": str(tmp_path)}) as daemon:
        daemon.wait_for_clusters()
        status = daemon.get("/v1/status")
        assert status["models"]["markov"]["clusters"] == 6
        assert status["robots"]["scanning"] and status["dropped"]["crawler"]
        eventually(lambda: daemon.get("/v1/status")["lines"] > status["lines"])
    assert daemon.process.returncode == 0
    assert not list(tmp_path.iterdir())
