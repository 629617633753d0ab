import os
import subprocess
import sys

SCRIPT = """
from clickflock.runner import compilation
compilation._PATIENCE = 0
import numba, clickflock.estimators
from clickflock.compiled.hashing import hash_text
numba.njit(lambda: 1)()
print("the user's own is compiled", file=__import__("sys").stderr)
hash_text("a")
"""


def test_only_our_first_compilation_is_announced_and_only_once(tmp_path):
    def said():
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", SCRIPT], env=env, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, ""), done.stderr
        return ["compiling for this machine" in line for line in done.stderr.splitlines()]

    assert said() == [False, True]
    assert said() == [False]
