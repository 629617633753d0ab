"""The few kinds of panel that the dashboards are made of, and the parts of queries that they share."""

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as models

SOURCE = options.DataSourceRef("prometheus", "${datasource}")
JOB = 'job="$job"'
WIDTH = 24


def series(name: str, *matchers: str) -> str:
    return f"clickflock_{name}{{{', '.join((JOB, *matchers))}}}"


def shared(name: str, *matchers: str, by: str = "") -> str:
    """What every worker says alike, of the models or of the whole group, and so must not be summed."""
    return f"max by ({by}) ({series(name, *matchers)})"


def rate(name: str, *matchers: str, by: str = "") -> str:
    """A counter, a second, over all workers."""
    return f"sum by ({by}) (rate({series(name, *matchers)}[$__rate_interval]))"


def _steps(first: str, others: dict[float, str]) -> dashboard.ThresholdsConfig:
    steps = [models.Threshold(None, first), *(models.Threshold(*step) for step in others.items())]
    return dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps)


def _filled(panel, title: str, about: str, unit: str, queries: dict[str, str], instant: bool):
    """`queries` maps each legend to its expression."""
    for letter, (legend, expression) in zip("ABCDE", queries.items(), strict=False):
        query = prometheus.Dataquery().ref_id(letter).expr(expression).legend_format(legend)
        panel.with_target(query.instant() if instant else query.range())
    return panel.title(title).description(about).unit(unit).datasource(SOURCE)


def _latest() -> common.ReduceDataOptions:
    return common.ReduceDataOptions().calcs(["lastNotNull"])


def figure(title: str, about: str, unit: str, query: str, colours=None, words=()) -> stat.Panel:
    """`colours` maps each value from which a colour applies; `words` stand for 0, 1 and so on."""
    panel = _filled(stat.Panel(), title, about, unit, {title: query}, instant=True)
    if words:
        said = {str(value): models.ValueMappingResult(word) for value, word in enumerate(words)}
        panel.mappings([models.ValueMap(said)])
    panel.thresholds(_steps("text", colours or {})).graph_mode(options.BigValueGraphMode.NONE)
    return panel.reduce_options(_latest()).no_value("none yet").height(4)


def bars(title: str, about: str, unit: str, queries: dict[str, str], empty="none yet") -> bargauge.Panel:
    """The present values, the largest first."""
    ranked = {legend: f"sort_desc({query})" for legend, query in queries.items()}
    panel = _filled(bargauge.Panel(), title, about, unit, ranked, instant=True)
    panel.orientation(options.VizOrientation.HORIZONTAL)
    panel.display_mode(options.BarGaugeDisplayMode.BASIC).thresholds(_steps("blue", {}))
    return panel.reduce_options(_latest()).min(0).no_value(empty).height(9)


def chart(title: str, about: str, unit: str, queries: dict[str, str], stacked=False, limit=None):
    panel = _filled(timeseries.Panel(), title, about, unit, queries, instant=False)
    panel.legend(common.VizLegendOptions().show_legend(True).placement(options.LegendPlacement.BOTTOM))
    tooltip = common.VizTooltipOptions().mode(options.TooltipDisplayMode.MULTI)
    panel.tooltip(tooltip.sort(options.SortOrder.DESCENDING))
    if any("{{name}}" in legend for legend in queries):
        # A cluster has the same colour in every panel.
        panel.color_scheme(dashboard.FieldColor().mode(models.FieldColorModeId.PALETTE_CLASSIC_BY_NAME))
    if stacked:
        panel.stacking(common.StackingConfig().mode(options.StackingMode.NORMAL)).fill_opacity(60)
    if limit:
        dashed = common.GraphThresholdsStyleConfig().mode(options.GraphThresholdsStyleMode.DASHED)
        panel.thresholds(_steps("transparent", {limit: "red"})).thresholds_style(dashed).axis_soft_max(limit)
    return panel.axis_soft_min(0).show_points(options.VisibilityMode.NEVER).height(9)


def choice(name: str, label: str, selector: str) -> dashboard.QueryVariable:
    variable = dashboard.QueryVariable(name).label(label).query(f"label_values({selector}, {name})")
    return variable.datasource(SOURCE).refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)


def board(name: str, about: str, sections: dict[str, list[list]], *variables) -> models.Dashboard:
    """Each section is a list of lines, whose panels share the width equally."""
    links = dashboard.DashboardLink("clickflock").type(models.DashboardLinkType.DASHBOARDS)
    built = dashboard.Dashboard(f"clickflock: {name}").uid(f"clickflock-{name}").description(about)
    built.tags(["clickflock"]).link(links.tags(["clickflock"]).include_vars(True).keep_time(True))
    built.time("now-3h", "now").refresh("30s").tooltip(models.DashboardCursorSync.CROSSHAIR)
    source = dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus")
    built.variables([source, choice("job", "Site", "clickflock_build_info"), *variables])
    for title, lines in sections.items():
        built.with_row(dashboard.Row(title))
        for line in lines:
            for panel in line:
                built.with_panel(panel.span(WIDTH // len(line)))
    whole = built.build()
    whole.links[0].placement = None  # in sight, and not in a menu
    for number, panel in enumerate(whole.panels, 1):
        panel.id_val = number
    return whole
