"""Runs `clickflock` commands in forks of a process that has its modules and kernels loaded.

That spares hundreds of restarts their start-up, and lets each kill land in real work.
"""

import json
import os
import select
import subprocess
import sys
import traceback
from pathlib import Path


class Forks:
    """One command at a time."""

    def __init__(self, environment):
        self._server = subprocess.Popen(
            [sys.executable, "-P", __file__],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._pid = None

    def start(self, arguments, output):
        self._server.stdin.write(json.dumps([output, *arguments], default=str).encode() + b"\n")
        self._pid = int(self._server.stdout.readline())

    def has_ended(self, within):
        return bool(select.select([self._server.stdout], [], [], within)[0])

    def signal(self, number):
        os.kill(self._pid, number)

    def wait(self):
        """The exit code, or minus the signal."""
        code, self._pid = int(self._server.stdout.readline()), None
        return code

    def close(self):
        if self._pid:
            self.signal(9)
        self._server.communicate()


def _serve():
    import clickflock.runner.runner
    import clickflock.sources.kafka.kafka_python  # noqa: F401
    from clickflock.runner.rehearsal import rehearse
    from clickflock.settings import Settings

    rehearse(Settings())
    for line in sys.stdin:
        if not (pid := os.fork()):
            _run(*json.loads(line))
        # Left unreaped until the next command, so that a late signal cannot reach another process.
        ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
        print(ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status, flush=True)
        select.select([sys.stdin], [], [])
        os.waitpid(pid, 0)


def _run(output, *arguments):
    import polars  # noqa: F401 (it starts threads, so it cannot be loaded before the fork)

    from clickflock.cli import main

    print(os.getpid(), flush=True)
    sys.stdout, sys.argv[1:], code = Path(output).open("w"), arguments, 1  # noqa: SIM115
    try:
        main()
    except SystemExit as exit:
        code = exit.code
    except BaseException:
        traceback.print_exc()
    sys.stdout.close()
    os._exit(code or 0)


if __name__ == "__main__":
    _serve()
