import json
import os
import subprocess
import sys

from tests.support.needs import ROOT


def test_no_input_makes_a_kernel_leave_its_buffers_or_depend_on_the_chunks(tmp_path):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.formats.fuzz", "200"]
    result = subprocess.run(command, env=checked, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    counts = json.loads(result.stdout)
    assert min(counts["requests"], counts["dropped"]) > 5000
