"""Workers: what a line costs a group (`lines`), how long a takeover lasts, and what each stage costs.

Each part begins with its method. At `--scale` below 1 the takeovers are left out.
"""

from tests.benchmarks.workers import lines, stages, takeovers
from tests.support.workers import shop_lines


def run(scale: float) -> list[dict]:
    day, _ = shop_lines(max(round(33_000 * min(scale, 1)), 600), rate=1)
    day, days = day[: len(day) // 1000 * 1000], max(round(20 * scale), 2)
    return [*lines.rows(day, days), *(takeovers.rows() if scale >= 1 else ()), *stages.rows(day, days)]
