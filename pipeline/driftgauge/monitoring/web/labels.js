// The labels' curves and their ranking. However many labels there are, only a few have a curve at a time.

import { Chart, curve, thresholdLine } from "./chart.js";
import { cells, h, meter, named, refresh, table } from "./dom.js";
import { paintAlerts } from "./timeline.js";
import { labelCurves, rankLabels } from "./windows.js";
import { counted, multiple, when, whole } from "./wording.js";

const CURVES = 5;
const RANKED_ROWS = 8;
const MORE_ROWS = 25;
const MAX_CURVE_POINTS = 400;

export class Labels {
  #windows = [];
  #selected = null;
  #ranking = [];
  /** The label of each curve, or null. A label keeps its place, and so its colour, while ranks change. */
  #drawn = Array(CURVES).fill(null);
  #only = null;
  #rows = RANKED_ROWS;
  #curves = [];
  #width = 1;
  #search = h("input", { type: "search", placeholder: "Find a label", ariaLabel: "Find a label" });
  #caption = h(".legend");
  #table = h(".ranking");
  #chart;

  constructor({ onPick, onZoom }) {
    this.#chart = new Chart({
      title: "Each label's FDD divided by its threshold",
      height: 200,
      series: [thresholdLine(), ...this.#drawn.map((_, place) => curve(`series-${place}`, 1.5))],
      paint: (context, x, _y, box) => paintAlerts(this.#windows, context, x, box),
      describe: (position) => this.#describe(position),
      onPick,
      onZoom,
    });
    this.#search.oninput = () => this.#single(null);
    const header = h("header", h("h2", "Labels, by impact"), this.#search);
    this.element = h("section.card.labels", header, this.#caption, this.#chart.element, this.#table);
  }

  show(windows, selected) {
    if (windows !== this.#windows) this.#ranking = rankLabels(windows);
    [this.#windows, this.#selected] = [windows, selected];
    this.element.hidden = !this.#ranking.length;
    this.#search.hidden = this.#ranking.length <= RANKED_ROWS && !this.#search.value;
    this.#render();
  }

  destroy() {
    this.#chart.destroy();
  }

  #single(name) {
    this.#only = name;
    this.#render();
  }

  #render() {
    const wanted = this.#search.value.trim().toLowerCase();
    const matches = this.#ranking.filter((label) => label.name.toLowerCase().includes(wanted));
    if (!matches.some((label) => label.name === this.#only)) this.#only = null;
    this.#drawCurves(
      this.#only === null ? matches.slice(0, CURVES).map((label) => label.name) : [this.#only],
    );
    const averaged = this.#width > 1 ? `, averaged over ${whole(this.#width)} windows` : "";
    refresh(
      this.#caption,
      h("span", `FDD ÷ threshold${averaged}`),
      h("span.hint", "Click a label to see it alone."),
    );
    const headings = ["Label", "Impact", "Drifting windows", "Peak"];
    const more = () => ((this.#rows += MORE_ROWS), this.#render());
    refresh(
      this.#table,
      matches.length
        ? table(
            "ranks",
            headings,
            matches.slice(0, this.#rows).map((label) => this.#row(label)),
          )
        : h("p.note", "No such label was among the most affected in these windows."),
      matches.length > this.#rows &&
        h("button.link", { onclick: more }, counted(matches.length - this.#rows, "more label")),
    );
  }

  #drawCurves(names) {
    this.#drawn = this.#drawn.map((name) => (names.includes(name) ? name : null));
    for (const name of names) if (!this.#drawn.includes(name)) this.#drawn[this.#drawn.indexOf(null)] = name;
    this.#width = Math.ceil(this.#windows.length / MAX_CURVE_POINTS) || 1;
    const curves = labelCurves(this.#windows, names, this.#width);
    const length = Math.ceil(this.#windows.length / this.#width);
    const positions = Array.from({ length }, (_, bin) => (bin + 0.5) * this.#width - 0.5);
    this.#curves = this.#drawn.map((name) => curves[names.indexOf(name)] ?? Array(length).fill(null));
    this.#chart.show(this.#windows, [positions, Array(length).fill(1), ...this.#curves], this.#selected);
  }

  #swatch(name) {
    return h(`i.swatch.series-${this.#drawn.indexOf(name)}`);
  }

  #row({ name, impact, drifted, peak }) {
    const alone = name === this.#only;
    const onclick = () => this.#single(alone ? null : name);
    const button = h("button.plain", { ariaPressed: String(alone) }, this.#swatch(name), named(name));
    const bar = meter("drift", impact / (this.#ranking[0].impact || 1));
    return h("tr", { onclick }, cells(button, bar, whole(drifted), multiple(peak)));
  }

  #describe(position) {
    const { time, offset } = this.#windows[position];
    const bin = Math.floor(position / this.#width);
    const values = this.#drawn
      .map((name, place) => [name, this.#curves[place][bin]])
      .filter(([name]) => name !== null);
    values.sort((a, b) => b[1] - a[1]);
    return [
      h("p", h("b", when(time, offset))),
      values.map(([name, ratio]) =>
        h("p", h("span", this.#swatch(name), named(name)), h("b", multiple(ratio))),
      ),
    ];
  }
}
