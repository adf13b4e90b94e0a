// FDD against its threshold, with drifting stretches filled and alerts marked.

import { Chart, curve, thresholdLine } from "./chart.js";
import { colour, h, refresh } from "./dom.js";
import { alerts, onsetOf, ratioOf, stretches } from "./windows.js";
import { badge, counted, duration, figure, multiple, when } from "./wording.js";

const LISTED_ALERTS = 6;
const PAUSE_MS = 60_000;
const PAUSE_INTERVALS = 20;

export const stateOf = ({ alert, drift, fdd }) =>
  alert ? "alert" : drift ? "drift" : fdd === null ? "too_few_events" : "healthy";

/** The window that shows a stretch best. */
export const strongest = (windows) =>
  windows.reduce((best, next) =>
    (next.drift - best.drift || ratioOf(next) - ratioOf(best)) > 0 ? next : best,
  );

function paintDots(context, left, box, pixels) {
  const size = pixels * devicePixelRatio;
  for (let top = 0; top < box.height; top += 3 * size) context.fillRect(left, box.top + top, size, size);
}

/** Tints the alerts' stretches, and marks their onsets. Even one window among 100,000 stays visible. */
export function paintAlerts(windows, context, x, box) {
  for (const [first, last] of alerts(windows)) {
    const [left, width] = [x(first - 0.5), Math.max(x(last + 0.5) - x(first - 0.5), 2 * devicePixelRatio)];
    context.fillStyle = colour("alert-wash");
    context.fillRect(left, box.top, width, box.height);
    context.fillStyle = colour("alert");
    context.fillRect(left, box.top - 4 * devicePixelRatio, width, 4 * devicePixelRatio);
    const onset = onsetOf(windows, first);
    // An onset that would only blur its alert's edge is left out.
    if (onset >= 0 && left - x(onset - 0.5) > 3 * devicePixelRatio) paintDots(context, x(onset - 0.5), box, 1.5);
  }
}

function paintDrift(windows, context, x, y) {
  const fdd = (position, otherwise) => windows[position]?.fdd ?? otherwise;
  context.fillStyle = colour("drift-fill");
  context.beginPath();
  for (const [first, last] of stretches(windows, "drift")) {
    const [start, end] = [fdd(first, 0), fdd(last, 0)];
    context.moveTo(x(first - 0.5), y(0));
    context.lineTo(x(first - 0.5), y((start + fdd(first - 1, start)) / 2));
    for (let position = first; position <= last; position++) context.lineTo(x(position), y(fdd(position, 0)));
    context.lineTo(x(last + 0.5), y((end + fdd(last + 1, end)) / 2));
    context.lineTo(x(last + 0.5), y(0));
  }
  context.fill();
}

/** What evenly spaced windows would hide: a pause in the traffic, and a change of baseline. */
function breaks(windows) {
  const intervals = Float64Array.from(windows, (window, at) => (at ? window.time - windows[at - 1].time : 0));
  const pause = Math.max(
    PAUSE_MS,
    PAUSE_INTERVALS * intervals.toSorted()[Math.floor(0.9 * (windows.length - 1))],
  );
  const revisions = new Map();
  let current = windows[0].revision;
  const found = [];
  windows.forEach(({ partition, revision }, at) => {
    if (revision !== (revisions.get(partition) ?? revision) && revision !== current) {
      found.push([at, `revision ${(current = revision)}`]);
    } else if (intervals[at] > pause) found.push([at, `${duration(intervals[at])} pause`]);
    revisions.set(partition, revision);
  });
  return found;
}

function paintBreaks(windows, context, x, box) {
  const gap = 4 * devicePixelRatio;
  Object.assign(context, { fillStyle: colour("muted"), textAlign: "left", textBaseline: "top" });
  let free = 0;
  for (const [position, text] of breaks(windows)) {
    const [left, width] = [x(position - 0.5), context.measureText(text).width];
    if (left < free) continue;
    paintDots(context, left, box, 1);
    context.fillText(
      text,
      left + gap + width < box.left + box.width ? left + gap : left - gap - width,
      box.top + gap,
    );
    free = left + width + 2 * gap;
  }
}

export class Timeline {
  #windows = [];
  #alerts = h(".alerts");
  #chart;
  #onAlert;

  constructor({ controls, onPick, onZoom, onAlert }) {
    this.#onAlert = onAlert;
    this.#chart = new Chart({
      title: "FDD against its threshold, window by window",
      height: 250,
      series: [curve("accent"), thresholdLine()],
      paint: (context, x, y, box) => {
        paintAlerts(this.#windows, context, x, box);
        paintDrift(this.#windows, context, x, y);
        paintBreaks(this.#windows, context, x, box);
      },
      describe: (position) => this.#describe(this.#windows[position]),
      onPick,
      onZoom,
    });
    const keys = { fdd: "FDD", threshold: "Threshold", drift: "Drift", onset: "Onset", alert: "Alert" };
    const legend = Object.entries(keys).map(([kind, text]) => h("span", h(`i.key.${kind}`), text));
    this.element = h(
      "section.card.timeline",
      h("header", h("h2", "Distance from the baseline"), controls),
      h(".legend", legend, h("span.hint", "Click a window. Drag to zoom.")),
      this.#chart.element,
      this.#alerts,
    );
  }

  show(windows, selected) {
    this.#windows = windows;
    const columns = ["fdd", "threshold"].map((name) => windows.map((window) => window[name]));
    this.#chart.show(windows, [[...windows.keys()], ...columns], selected);
    const found = alerts(windows);
    const buttons = found.slice(-LISTED_ALERTS).map(([first, last]) => {
      const onclick = () => this.#onAlert(windows.slice(first, last + 1));
      const { time, offset } = windows[first];
      return h(
        "button.chip",
        { onclick },
        when(time, offset),
        h("span", counted(last - first + 1, "window")),
      );
    });
    refresh(this.#alerts, found.length > 0 && h("span", counted(found.length, "alert")), buttons.reverse());
  }

  destroy() {
    this.#chart.destroy();
  }

  #describe(window) {
    return [
      h("p", h("b", when(window.time, window.offset)), badge(stateOf(window))),
      h("p", "FDD", h("b", figure(window.fdd))),
      h("p", "Threshold", h("b", figure(window.threshold))),
      h("p", "Ratio", h("b", multiple(ratioOf(window)))),
    ];
  }
}
