import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def _no_outside_settings():
    for name in [name for name in os.environ if name.startswith("CLICKFLOCK_")]:
        if not name.startswith("CLICKFLOCK_TEST_"):
            del os.environ[name]
