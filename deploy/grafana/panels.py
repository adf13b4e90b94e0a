"""The kinds of panel that the dashboard uses."""

from collections.abc import Mapping, Sequence

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, statetimeline, timeseries
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as models

DATASOURCE = styles.DataSourceRef(type_val="prometheus", uid="${datasource}")


def _query(expression: str, legend: str, index: int = 0) -> prometheus.Dataquery:
    query = prometheus.Dataquery().datasource(DATASOURCE).expr(expression).legend_format(legend)
    return query.ref_id(chr(ord("A") + index))


def _steps(*steps: tuple[float | None, str]) -> dashboard.ThresholdsConfig:
    thresholds = [models.Threshold(value=value, color=colour) for value, colour in steps]
    return dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(thresholds)


def _names(states: Sequence[tuple[str, str]]) -> list[models.ValueMapping]:
    results = {
        str(value): models.ValueMappingResult(text=text, color=colour, index=value)
        for value, (text, colour) in enumerate(states)
    }
    return [models.ValueMap(options=results)]


def number(title: str, description: str, expression: str, unit: str = "short") -> stat.Panel:
    """The current value of one series."""
    return (
        stat.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .with_target(_query(expression, "").instant())
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(styles.BigValueGraphMode.NONE)
        .thresholds(_steps((None, "text")))
        .unit(unit)
        .span(4)
        .height(4)
    )


def status(title: str, description: str, expression: str, states: Sequence[tuple[str, str]]) -> stat.Panel:
    """A number shown as a word: value i has the text and colour `states[i]`."""
    return number(title, description, expression).mappings(_names(states))


def timeline(
    title: str, description: str, expression: str, legend: str, states: Sequence[tuple[str, str]]
) -> statetimeline.Panel:
    """A row for each series, coloured as in `status`."""
    return (
        statetimeline.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .with_target(_query(expression, legend).range())
        .mappings(_names(states))
        .color_scheme(dashboard.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color("text"))
        .merge_values(True)
        .show_value(styles.VisibilityMode.AUTO)
        .per_page(20)
        .legend(common.VizLegendOptions().show_legend(False))
        .span(12)
        .height(8)
    )


def graph(title: str, description: str, series: Mapping[str, str], unit: str = "short") -> timeseries.Panel:
    """Lines over time. `series` maps each legend to its query."""
    legend = common.VizLegendOptions().show_legend(True).display_mode(styles.LegendDisplayMode.LIST)
    return (
        timeseries.Panel()
        .title(title)
        .description(description)
        .datasource(DATASOURCE)
        .targets([_query(query, name, index).range() for index, (name, query) in enumerate(series.items())])
        .legend(legend.placement(styles.LegendPlacement.BOTTOM))
        .tooltip(common.VizTooltipOptions().mode(styles.TooltipDisplayMode.MULTI))
        .show_points(styles.VisibilityMode.NEVER)
        .unit(unit)
        .min(0)
        .span(12)
        .height(8)
    )


def ratio_graph(title: str, description: str, series: Mapping[str, str]) -> timeseries.Panel:
    """A graph with a line at 1."""
    line = common.GraphThresholdsStyleConfig().mode(styles.GraphThresholdsStyleMode.DASHED)
    panel = graph(title, description, series).axis_soft_max(1.2)
    return panel.thresholds(_steps((None, "transparent"), (1, "red"))).thresholds_style(line)


def as_limit(panel: timeseries.Panel, legend: str) -> timeseries.Panel:
    """Draw one of a graph's series as a dashed red line."""
    style = {
        "color": {"mode": "fixed", "fixedColor": "red"},
        "custom.lineStyle": {"fill": "dash", "dash": [10, 10]},
    }
    return panel.override_by_name(legend, [models.DynamicConfigValue(*item) for item in style.items()])
