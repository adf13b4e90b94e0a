"""What the dashboard shows: all models, then the chosen one, then the pipeline."""

from grafana_foundation_sdk.builders.dashboard import Dashboard, DatasourceVariable, QueryVariable, Row
from grafana_foundation_sdk.models.dashboard import DashboardCursorSync, VariableRefresh, VariableSort

from deploy.grafana.panels import DATASOURCE, as_limit, graph, number, ratio_graph, status, timeline

# Grafana does not escape quotes or newlines in a variable. A raw PromQL string takes them as they are, and
# only a backtick ends it, so the selectors leave out names with one.
JOB = "job=`${job:raw}`"
MODEL = JOB + ", model=`${model:raw}`"
WITHOUT_BACKTICKS = "/^[^`]*$/"

VERDICTS = [("no drift", "green"), ("drift", "orange"), ("alert", "red")]
# From worst to best, since a model is as healthy as its healthiest worker.
STATES = {"no_baseline": "orange", "stale": "orange", "too_few_events": "yellow", "healthy": "green"}
STATE_NAMES = [(state.replace("_", " "), colour) for state, colour in STATES.items()]


def _variable(name: str, label: str, series: str) -> QueryVariable:
    return (
        QueryVariable(name)
        .label(label)
        .datasource(DATASOURCE)
        .query(f"label_values({series}, {name})")
        .regex(WITHOUT_BACKTICKS)
        .refresh(VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(VariableSort.ALPHABETICAL_ASC)
    )


def _rate(counter: str, selector: str = JOB, by: str = "") -> str:
    return f"sum by ({by}) (rate(driftgauge_{counter}_total{{{selector}}}[$__rate_interval]))"


def _verdicts_over_time() -> str:
    """An index into VERDICTS, from the counters too, so that no step of the graph skips a drift."""
    alert, drift = (f"({_rate(f'{kind}_windows', by='model')} > bool 0) == 1" for kind in ("alert", "drift"))
    lasting = f"max by (model) (driftgauge_alert{{{JOB}}}) == 1"
    return f"2 * ({alert} or {lasting}) or {drift} or max by (model) (driftgauge_drift{{{JOB}}})"


def _state(selector: str) -> str:
    """An index into STATE_NAMES."""
    return " or ".join(
        f'{index} * max by (model) (driftgauge_model_state{{{selector}, state="{state}"}} == 1)'
        for index, state in reversed(list(enumerate(STATES)))
    )


def _of_worst_worker(gauge: str) -> str:
    """FDD and its threshold must come from one window, so both follow the worker with the highest ratio."""
    worst = f"topk(1, driftgauge_fdd_ratio{{{MODEL}}})"
    return f"max(driftgauge_{gauge}{{{MODEL}}} and on (instance) {worst})"


def _add_all_models(board: Dashboard) -> None:
    board.with_row(Row("All models"))
    board.with_panel(
        timeline(
            "Verdicts",
            "Drift is one window's verdict, and 1% of clean windows get it. An alert is sustained drift.",
            _verdicts_over_time(),
            "{{model}}",
            VERDICTS,
        )
    )
    board.with_panel(
        timeline("States", "Whether each model can be scored.", _state(JOB), "{{model}}", STATE_NAMES)
    )


def _add_chosen_model(board: Dashboard) -> None:
    def highest(gauge: str) -> str:
        return f"max(driftgauge_{gauge}{{{MODEL}}})"

    def share(kind: str) -> str:
        return f"{_rate(f'{kind}_windows', MODEL)} / ({_rate('windows', MODEL)} > 0)"

    fdd = {"FDD": _of_worst_worker("fdd"), "threshold": _of_worst_worker("fdd_threshold")}
    label_ratio = f"driftgauge_label_fdd_ratio{{{MODEL}}}"
    top_labels = f"topk(10, max by (label) (max_over_time({label_ratio}[$__range] @ end())))"
    verdict = f"2 * ({highest('alert')} == 1) or {highest('drift')}"
    age = f"time() - ({highest('last_window_timestamp_seconds')} > 0)"

    board.with_row(Row("The chosen model"))
    for panel in (
        status("Verdict", "The last window's. An alert is sustained drift.", verdict, VERDICTS),
        status("State", "Whether the model can be scored.", _state(MODEL), STATE_NAMES),
        number("FDD / threshold", "Above 1, FDD is over its threshold.", highest("fdd_ratio")),
        number("Effect", "Size of the change, on a scale that compares across models.", highest("effect")),
        number("Last window", "Time since the last drift record.", age, "s"),
        number("Baseline revision", "The one that scored the last window.", highest("baseline_revision")),
        as_limit(graph("FDD", "Fréchet Drift Distance of the worst partition.", fdd), "threshold"),
        ratio_graph(
            "Labels: FDD / threshold",
            "The ten predicted labels with the highest peak in this time range.",
            {"{{label}}": f"max by (label) ({label_ratio}) and on (label) {top_labels}"},
        ),
        graph(
            "Share of windows",
            "From counters, so it includes the windows between two scrapes.",
            {"alert": share("alert"), "drift": share("drift"), "FDD over threshold": share("over_threshold")},
            "percentunit",
        ),
        graph(
            "Events",
            "Events are skipped while the model has no baseline, and late once their time window has closed.",
            {
                "windowed": _rate("events", MODEL),
                "skipped": _rate("skipped_events", MODEL),
                "late": _rate("late_events", MODEL),
            },
            "cps",
        ),
    ):
        board.with_panel(panel)


def _add_pipeline(board: Dashboard) -> None:
    lag = f"max by (topic, partition) (driftgauge_consumer_lag{{{JOB}}})"
    workers = {"up": f"sum(up{{{JOB}}})", "reaching the store": f"sum(driftgauge_store_up{{{JOB}}})"}
    losses = {"{{reason}}": _rate("dead_letters", by="reason"), "lost to retention": _rate("lost_offsets")}
    traffic = {"events": _rate("input_bytes"), "checkpoints": _rate("checkpoint_bytes")}
    transactions = {"{{outcome}}": _rate("transactions", by="outcome")}

    board.with_row(Row("Pipeline"))
    for panel in (
        graph("Lag", "Offsets not yet committed.", {"{{topic}} {{partition}}": lag}),
        graph("Dead letters and lost offsets", "Events that no window holds.", losses, "cps"),
        graph("Workers", "Those that answer Prometheus.", workers).decimals(0).span(8),
        graph("Transactions", "An aborted one is done again.", transactions, "ops").span(8),
        graph("Bytes", "Events read and checkpoints written.", traffic, "Bps").span(8),
    ):
        board.with_panel(panel)


def dashboard() -> Dashboard:
    board = (
        Dashboard("driftgauge")
        .uid("driftgauge")
        .tags(["driftgauge"])
        .time("now-1h", "now")
        .refresh("30s")
        .tooltip(DashboardCursorSync.CROSSHAIR)
        .with_variable(DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(_variable("job", "Job", "driftgauge_store_up"))
        .with_variable(_variable("model", "Model", 'driftgauge_model_state{job="$job"}'))
    )
    _add_all_models(board)
    _add_chosen_model(board)
    _add_pipeline(board)
    # Links to a panel go by its id.
    for position, panel in enumerate(board.build().panels or [], start=1):
        panel.id_val = position
    return board
