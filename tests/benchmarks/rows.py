"""What a benchmark gives: one row for each tool in each case."""


def row(case, value, unit, tool="clickflock"):
    return {"case": case, "tool": tool, "value": value, "unit": unit}
