// One window: its verdict and cause, its labels' shares, where its events lie, and the explanation.

import { cells, fill, h, meter, named, table } from "./dom.js";
import { explanationView } from "./explanation.js";
import { stateOf } from "./timeline.js";
import { ratioOf } from "./windows.js";
import {
  CAUSES,
  CUT_SHORT,
  UNSCORED,
  badge,
  chance,
  counted,
  figure,
  fullMoment,
  multiple,
  percent,
  when,
  whole,
} from "./wording.js";

const SHARE_ROWS = 5;
const MORE_SHARE_ROWS = 50;

const terms = (kind, pairs) =>
  h(
    `dl.${kind}`,
    pairs.filter(Boolean).map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );

function verdictText(record) {
  if (record.status !== "scored") return "This window has too few events to be scored.";
  const over = ratioOf(record) > 1;
  if (record.drift) {
    return `${CAUSES[record.cause] ?? "This window drifted"}.${over ? "" : " FDD alone does not show it; the verdict weighs more signals."}`;
  }
  if (record.alert)
    return "This window alone does not stand out, but together with those before it, it does.";
  return over
    ? "No drift. FDD is above its threshold, but the other signals do not bear it out."
    : "No drift in this window.";
}

function sharesView(record, limit = SHARE_ROWS) {
  const shareOf = (label) => label.count / record.count;
  // Square roots put the changes of rare and of common labels on one scale of surprise.
  const change = (label) => Math.abs(Math.sqrt(shareOf(label)) - Math.sqrt(label.baseline_share));
  const labels =
    record.cause === "label_shares" ? record.labels.toSorted((a, b) => change(b) - change(a)) : record.labels;
  const shown = labels.slice(0, limit);
  const largest = Math.max(...shown.flatMap((label) => [shareOf(label), label.baseline_share])) || 1;
  const rows = shown.map((label) => {
    const bars = [
      meter(label.drift ? "drift" : "accent", shareOf(label) / largest),
      meter("baseline", label.baseline_share / largest),
    ];
    const ratio = label.fdd === null ? h("span.note", UNSCORED[label.status]) : multiple(ratioOf(label));
    return h(
      label.drift ? "tr.drifted" : "tr",
      cells(named(label.label), bars, percent(shareOf(label)), percent(label.baseline_share), ratio),
    );
  });
  const more = () => view.replaceWith(sharesView(record, limit + MORE_SHARE_ROWS));
  const view = h(
    "div",
    table("shares", ["Label", "", "Share", "Baseline", "FDD ÷ thr."], rows),
    labels.length > limit &&
      h("button.link", { onclick: more }, counted(labels.length - limit, "more label")),
    record.omitted_labels > 0 &&
      h("p.note", `A report leaves out the ${counted(record.omitted_labels, "least affected label")}.`),
  );
  return view;
}

function whereView(record) {
  return terms("facts", [
    ["Source", [named(record.topic), `, partition ${record.partition}`]],
    ["Offsets", h("code", `${record.first_offset} to ${record.last_offset}`)],
    record.start_time !== null && ["From", fullMoment(record.start_time)],
    record.end_time !== null && ["To", fullMoment(record.end_time)],
    record.onset_offset !== null && [
      "Drift since",
      [record.onset_time !== null && `${fullMoment(record.onset_time)}, `, `offset ${record.onset_offset}`],
    ],
    ["Baseline", `revision ${record.revision}`],
    record.partial && ["Cut short", CUT_SHORT[record.closed_by]],
    record.late > 0 && ["Late", `${counted(record.late, "event")}, not scored`],
    record.effect !== null && ["Effect", figure(record.effect)],
    ...Object.entries(record.distances).map(([name, value]) => [named(name), figure(value)]),
    ["Window id", h("code.copy", record.window_id)],
  ]);
}

export class Detail {
  element = h("aside.card.detail", { ariaLabel: "The chosen window" });
  #request = 0;

  constructor(source, model, { onStep, onNumber }) {
    Object.assign(this, { source, model, onNumber });
    const step = (by, text, label) =>
      h("button.step", { onclick: () => onStep(by), ariaLabel: label, title: label }, text);
    this.heading = h("h2");
    this.body = h("div");
    const steps = h(".steps", step(-1, "←", "Earlier window"), step(1, "→", "Later window"));
    fill(this.element, h("header", this.heading, steps), this.body);
    this.show(null);
  }

  async show(window) {
    const request = ++this.#request;
    if (!window) {
      fill(this.heading, "Window");
      return fill(
        this.body,
        h(
          "p.placeholder",
          "Click a window in a chart to see its cause, its labels' shares and the events behind it.",
        ),
      );
    }
    fill(this.heading, when(window.time, window.offset), badge(stateOf(window)));
    this.body.ariaBusy = "true";
    const content = await this.source.record(this.model, window.number).then(
      (record) => request === this.#request && this.#recordView(record, window.number),
      (error) => this.#failure(error, () => this.show(window)),
    );
    if (request === this.#request) fill(this.body, content).ariaBusy = null;
  }

  #recordView(record, number) {
    const figures = [
      ["FDD", figure(record.fdd)],
      ["Threshold", figure(record.threshold)],
      ["p-value", chance(record.p_value)],
      ["Events", whole(record.count)],
    ];
    return [
      h("p.cause", verdictText(record)),
      terms("figures", figures),
      record.labels.length > 0 && sharesView(record),
      h("h3", "The events behind it"),
      this.#explanation(record, number),
      h("h3", "Where and when"),
      whereView(record),
    ];
  }

  #explanation(record, number) {
    const view = h(".explanation");
    const load = async () => {
      fill(view, h("p.note.waiting", "Reading the window's events…"));
      fill(
        view,
        await this.source
          .explanation(this.model, number)
          .then(explanationView, (error) => this.#failure(error, load)),
      );
    };
    const explained = this.source.explained(this.model);
    if (this.source.live ? record.drift || record.alert : explained.includes(number)) load();
    else if (this.source.live)
      fill(view, h("button", { onclick: load }, "Compare its events with the baseline"));
    else {
      const next = explained.toSorted((a, b) => Math.abs(a - number) - Math.abs(b - number))[0];
      fill(
        view,
        h(
          "p.note",
          "This report does not hold this window's events. ",
          h("code", "driftgauge explain"),
          " shows them, given the window id below.",
        ),
        explained.length > 0 &&
          h("button", { onclick: () => this.onNumber(next) }, "Go to the nearest explained window"),
      );
    }
    return view;
  }

  #failure(error, retry) {
    return h("p.failure", error.message, " ", h("button.link", { onclick: retry }, "Try again"));
  }
}
