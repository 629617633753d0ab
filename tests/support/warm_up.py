"""Compiles the common kernels once, so that the tests' many processes do not each begin by compiling."""

from clickflock.runner.rehearsal import rehearse
from clickflock.settings import Settings

if __name__ == "__main__":
    rehearse(Settings(export={"sessions": "-"}))
