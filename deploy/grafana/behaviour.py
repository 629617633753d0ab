"""The dashboard for those who run the site."""

from deploy.grafana.panels import bars, board, chart, choice, figure, series, shared

MODEL = 'model="$model"'
NAME = "{{name}} #{{cluster}}"


def named(name: str, by: str = "cluster") -> str:
    """By cluster, under its latest name, so that renaming does not break a line in two."""
    info = series("cluster_info", MODEL)
    # For a moment after a renaming, workers can disagree.
    names = f"topk by (cluster) (1, max by (cluster, name) ({info} @ end() or on (cluster) {info}))"
    return f"{shared(name, MODEL, by=by)} * on (cluster) group_left (name) {names}"


def score(title: str, about: str, name: str):
    return chart(title, about, "short", {title: shared(name)})


# fmt: off
GLANCE = [
    figure("Behaviour", "Whether the last five minutes differ from the two hours before, in any model.",
           "none", f"{shared('shift')} >= bool 1", {0: "green", 1: "red"}, ("steady", "shifted")),
    figure("Active sessions", "People with a page view in the last five minutes, counted up to 2,000.",
           "short", shared("live_sessions")),
    figure("Active sessions with errors", "The share of them that were answered 4xx or 5xx.",
           "percentunit", shared("live_error_ratio")),
    figure("Kinds of visit", "The clusters of the chosen model.", "none", shared("model_clusters", MODEL)),
]
CAUSE = shared("shift_cause", MODEL, by="measure, cluster, when")
NOW = [
    chart("Active sessions by kind", "Sessions of the last five minutes, judged by their pages so far.",
          "percentunit", {NAME: named("cluster_live_share_ratio")}, stacked=True),
    chart("Shift in behaviour", "At 1, a change is both large and no accident, and the alert fires.",
          "short", {"{{model}}": shared("shift", by="model")}, limit=1),
    bars("What moved most", "An error rate, a share or the model's misfit, with the id if it is a cluster's.",
         "short", {"{{measure}} {{cluster}} {{when}}": CAUSE}),
]
SHARES = [
    bars("Share of sessions", "Of closed sessions, the older counting less.",
         "percentunit", {NAME: named("cluster_share_ratio")}),
    chart("Share of sessions over time", "What is missing from 100% fits no cluster.",
          "percentunit", {NAME: named("cluster_share_ratio")}, stacked=True),
]
OUTCOMES = [
    bars("Conversion", "Sessions that viewed a goal's page. The daemon's page has the intervals.",
         "percentunit", {NAME + ": {{goal}}": named("cluster_conversion_ratio", "cluster, goal")},
         "name a goal in goals.paths"),
    bars("Errors", "Sessions that were answered 4xx or 5xx at least once.",
         "percentunit", {NAME: named("cluster_error_ratio")}),
]
ENGAGEMENT = [
    bars("Bounces", "Sessions of one page view.", "percentunit", {NAME: named("cluster_bounce_ratio")}),
    bars("Length", "Mean page views in a session.", "short", {NAME: named("cluster_mean_page_views")}),
    bars("Duration", "Median time from the first view to the last, without bounces.",
         "s", {NAME: named("cluster_median_duration_seconds")}),
]
EVENTS = shared("model_events_total", MODEL, by="event")
EVENTS_BEFORE = f"max by (event) ({series('model_events_total', MODEL)} offset 1h)"
FIT = [
    chart("Markov: bits per step", "Lower is better. The gap is what the clusters add to a single chain.",
          "short", {"clusters": shared("step_surprise"), "single chain": shared("single_chain_surprise")}),
    score("Paths: spread", "The mean distance from a session to its centre path.", "path_spread"),
    chart("Sessions in no cluster", "A rise means visits of a kind that the model has not seen.",
          "percentunit", {"{{model}}": shared("unassigned_ratio", by="model")}),
    chart("Changes of clusters", "Births, splits, merges and retirements in the hour before.", "none",
          {"{{event}}": f"clamp_min({EVENTS} - {EVENTS_BEFORE}, 0) or {EVENTS} * 0"}),
]
FUZZY = [
    score("Fuzzy: error index", "Mean distance to the centres. Lower is better.", "fuzzy_error_index"),
    score("Fuzzy: Xie-Beni", "Error over the least gap of centres. Lower is better.", "fuzzy_xie_beni"),
    score("Fuzzy: Fukuyama-Sugeno", "Error less separation. Lower is better.", "fuzzy_fukuyama_sugeno"),
    score("Fuzzy: Zahid SC", "Separation less overlap. Higher is better.", "fuzzy_zahid_sc"),
]
# fmt: on


def dashboard():
    sections = {
        "Now": [GLANCE, NOW],
        "Kinds of visit": [SHARES],
        "What each kind comes to": [OUTCOMES, ENGAGEMENT],
        "How well the models fit": [FIT, FUZZY],
    }
    model = choice("model", "Model", series("model_clusters"))
    model.current({"text": "markov", "value": "markov"})
    return board("behaviour", "The kinds of visit, their outcomes and their changes.", sections, model)
