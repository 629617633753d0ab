"""Makes the stored state of the current format: `python -m tests.state.make_fixture`.

Once a format is released its fixture stays as it is, since it stands for the states that users have.
"""

import shutil
import tempfile
from pathlib import Path

from clickflock.state.manifest import FORMAT
from tests.support.daemon import clickflock

FIXTURES = Path(__file__).parent / "fixtures"
STORED_VISITS = 1300
_PATHS = ["/ /shop/ /shop/tent /cart", "/blog/ /blog/snow /blog/rain", "/help/ /help/returns"]


def log_of(visits):
    """A visit every ten seconds. A longer log begins with the shorter ones."""
    lines = []
    for visit in range(visits):
        for step, page in enumerate(_PATHS[visit % 3].split()[: 2 + visit % 4]):
            time = f"01/Mar/2024:{visit // 360:02}:{visit // 6 % 60:02}:{visit % 6}{step} +0000"
            request = f'"GET {page} HTTP/1.1" 200 1 "https://search.example/" "Mozilla/5.0 (X11)"'
            lines.append(f"2001:db8::{visit:x} - - [{time}] {request}\n")
    return "".join(lines)


def main():
    target = FIXTURES / f"v{FORMAT}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "access.log").write_text(log_of(STORED_VISITS))
        clickflock("replay", "access.log", "--state", "state", cwd=folder)
        min(Path(folder, "state", "snapshots").iterdir()).unlink()  # the one taken at the start
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(Path(folder, "state"), target, ignore=shutil.ignore_patterns("lock"))


if __name__ == "__main__":
    main()
