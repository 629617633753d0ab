"""The dashboard for those who run the daemon, or its workers."""

from deploy.grafana.panels import JOB, board, chart, figure, rate, series, shared

LINES, HTTP = "lines_total", "http_request_duration_seconds"
EACH = "{{instance}}"
GOOD_AT_0 = {0: "green", 1: "red"}


def latency(quantile: float) -> str:
    return f"histogram_quantile({quantile}, {rate(f'{HTTP}_bucket', by='le, route')}) >= 0"


def own(name: str) -> str:
    return f"process_{name}{{{JOB}}}"


def of_lines(part: str) -> str:
    return f"{part} / ({rate(LINES)} > 0)"


UNPARSED = of_lines(rate(LINES, 'outcome=~"unparsed|too_long"'))
CLOCK = series("event_time_seconds")

# fmt: off
GLANCE = [
    figure("Processes", "The daemon, or the workers, that answer a scrape.",
           "none", f"sum(up{{{JOB}}})", {0: "red", 1: "green"}),
    figure("Reading", "Look-ups answer 503 until the backlog of the start has been read.",
           "none", f"min({series('caught_up')})", {0: "orange", 1: "green"}, ("catching up", "live")),
    figure("Faults", "Failing sources, snapshots or exports. /v1/status has the causes.",
           "none", shared("faults"), GOOD_AT_0),
    figure("Warnings", "Doubts about the set-up. /v1/status has their text.",
           "none", shared("warnings"), {0: "green", 1: "orange"}),
    figure("Lines", "Read by all processes together.", "suffix: /s", rate(LINES)),
    figure("Snapshot age", "A restart reads this much of the log again.",
           "s", shared("snapshot_age_seconds")),
]
INPUT = [
    chart("Lines by outcome", "A line is a page view, or is dropped for a reason.",
          "suffix: /s", {"{{outcome}}": rate(LINES, by="outcome") + " > 0"}, stacked=True),
    chart("Lag", "What is in each source and not yet read. It should keep returning to 0.", "short",
          {"{{source}} ({{unit}})": shared("source_lag", by="source, unit")}),
]
TROUBLE = [
    chart("Unparsed and late lines", "As shares of all lines. Late ones are still used.", "percentunit",
          {"unparsed": UNPARSED, "late": of_lines(rate("late_hits_total"))}, limit=0.05),
    chart("Log clock behind the wall", "Hours of difference on a live log mean a wrong format.zone.",
          "s", {"behind": f"min(timestamp({CLOCK}) - {CLOCK})"}),
    chart("Lost input", "What was deleted, damaged or expired before it was read.", "short",
          {"{{source}} ({{unit}})":
           f"max by (source, unit) (increase({series('source_lost_total')}[$__rate_interval]))"}),
]
SESSIONS = [
    chart("Open sessions", "A session stays open for the timeout and the lateness after its last view.",
          "short", {EACH: series("open_sessions")}, stacked=True),
    chart("Closed sessions by cause", "With capacity, raise sessions.max_open.", "suffix: /s",
          {"{{cause}}": rate("session_closings_total", by="cause")}, stacked=True),
    chart("Robots by sign", "Closed sessions that behaved like robots. The models leave them out.",
          "suffix: /s", {"{{sign}}": rate("robot_sessions_total", by="sign")}, stacked=True),
]
SNAPSHOTS = [
    chart("Snapshot age over time", "It should fall to 0 at each interval.", "s",
          {"oldest": shared("snapshot_age_seconds"), "interval": shared("snapshot_interval_seconds")}),
    chart("Failed snapshots", "Attempts are repeated until one works.",
          "suffix: /s", {"failures": f"max({rate('snapshot_failures_total', by='instance')})"}),
]
REQUESTS = [
    chart("Requests", "A 404 from a look-up only means that the visitor has no session.", "reqps",
          {"{{route}} {{code}}": rate(f"{HTTP}_count", by="route, code")}, stacked=True),
    chart("Median time to answer", "Inside the daemon, by route.", "s", {"{{route}}": latency(0.5)}),
    chart("99th percentile", "Inside the daemon, by route.", "s", {"{{route}}": latency(0.99)}),
]
PROCESSES = [
    chart("Lines by process", "Workers share the input by partition.",
          "suffix: /s", {EACH: rate(LINES, by="instance")}, stacked=True),
    chart("Shards", "The parts of the visitors that each worker has. A lone daemon has them all, as 1.",
          "none", {EACH: f"{series('worker_shards')} or on (instance) {series('build_info')}"}, stacked=True),
]
RESOURCES = [
    chart("CPU", "100% is one core, which is the most that reading can use.",
          "percentunit", {EACH: f"rate({own('cpu_seconds_total')}[$__rate_interval])"}),
    chart("Memory", "Resident size. It follows the open sessions.",
          "bytes", {EACH: own("resident_memory_bytes")}),
    chart("Open files", "As a share of the limit.",
          "percentunit", {EACH: f"{own('open_fds')} / {own('max_fds')}"}),
]
# fmt: on


def dashboard():
    sections = {
        "Health": [GLANCE],
        "Input": [INPUT, TROUBLE],
        "Sessions": [SESSIONS],
        "State": [SNAPSHOTS],
        "HTTP": [REQUESTS],
        "Processes": [PROCESSES, RESOURCES],
    }
    return board("operations", "Input, sessions, snapshots and requests, over all workers.", sections)
