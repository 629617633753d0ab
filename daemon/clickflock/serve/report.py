"""The page as a file: everything that it would ask a daemon for, worked out beforehand."""

from clickflock.insight.findings import Insight
from clickflock.insight.traces import example_traces
from clickflock.pipeline.totals import Totals
from clickflock.serve import descriptions, page
from clickflock.serve.status import summary_of


def report_of(insight: Insight, totals: Totals) -> str:
    answers: dict[str, object] = {
        "status": summary_of(totals, insight.published),
        "site": descriptions.site(insight),
        "traces": example_traces(insight),
    }
    for name, model in insight.published.models.items():
        answers[f"models/{name}/clusters"] = descriptions.clusters(insight, name)
        answers[f"models/{name}/history"] = insight.models[name].history
        for id in model.ids:
            answers[f"models/{name}/clusters/{id}"] = descriptions.cluster_detail(insight, name, id)
    return page.report(answers)
