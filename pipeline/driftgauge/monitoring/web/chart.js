// A chart over a model's windows, on uPlot. Windows stand evenly spaced, so that each one can be
// pointed at however bursty the traffic is; the axis shows their times.

import { colour, fill, h } from "./dom.js";
import { clock, day, figure, whole } from "./wording.js";

const AXIS_FONT = "11px Inter, system-ui, sans-serif";
const TICK_STEPS = [1, 10, 100, 1000, 10000].flatMap((power) => [power, 2 * power, 5 * power]);
const DRAG_PIXELS = 6;

function tickLabels(windows, positions) {
  let previousDay;
  return positions.map((position) => {
    const window = windows[position];
    if (!window) return "";
    if (window.time === null) return `row ${whole(window.offset)}`;
    const newDay = previousDay !== (previousDay = day(window.time));
    return clock(window.time) + (newDay ? `\n${previousDay}` : "");
  });
}

/** A line cannot show a value between two gaps, so such values get a dot. */
function loneValues(plot, index) {
  const values = plot.data[index];
  const isLone = (at) => values[at] !== null && (values[at - 1] ?? values[at + 1] ?? null) === null;
  return [...values.keys()].filter(isLone);
}

export const curve = (name, width = 1.75) => ({
  stroke: () => colour(name),
  width,
  points: { show: false, filter: loneValues, size: 5, width: 0, fill: () => colour(name) },
});

export const thresholdLine = () => ({ ...curve("muted", 1.25), dash: [5, 4] });

export class Chart {
  #plot;
  #windows = [];
  #selected = -1;
  #tip = h(".tip", { hidden: true });

  /** `paint(context, x, y, box)` draws behind the curves. `describe(position)` fills the tooltip. */
  constructor({ title, height, series, paint, describe, onPick, onZoom }) {
    this.element = h(".chart", { role: "img", ariaLabel: title });
    const axis = { stroke: () => colour("muted"), font: AXIS_FONT, ticks: { show: false } };
    const options = {
      width: 300,
      height,
      padding: [14, 26, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: DRAG_PIXELS } },
      scales: {
        x: { time: false, range: () => [-0.5, Math.max(this.#windows.length, 10) - 0.5] },
        y: { range: (_, _min, max) => [0, 1.08 * max || 1] },
      },
      axes: [
        {
          ...axis,
          grid: { show: false },
          size: 44,
          gap: 9,
          space: 96,
          incrs: TICK_STEPS,
          values: (_, at) => tickLabels(this.#windows, at),
        },
        {
          ...axis,
          grid: { stroke: () => colour("grid"), width: 1 },
          size: 48,
          space: 36,
          values: (_, at) => at.map(figure),
        },
      ],
      series: [{}, ...series],
      hooks: {
        drawAxes: [() => this.#draw(paint)],
        draw: [() => this.#draw((...canvas) => this.#markSelected(...canvas))],
        setCursor: [() => this.#showTip(describe)],
        setSelect: [() => this.#zoom(onZoom)],
      },
    };
    this.#plot = new uPlot(options, [[], ...series.map(() => [])], this.element);
    this.#plot.over.append(this.#tip);
    this.#plot.over.onclick = (event) => {
      const left = event.clientX - this.#plot.over.getBoundingClientRect().left;
      if (this.#windows.length) onPick(this.#windows[this.#positionAt(left)]);
    };
    this.#plot.over.ondblclick = () => onZoom(null);
    new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width) this.#plot.setSize({ width: contentRect.width, height });
    }).observe(this.element);
  }

  show(windows, data, selected) {
    this.#windows = windows;
    this.#selected = windows.findIndex((window) => window.number === selected?.number);
    this.#plot.setData(data);
  }

  destroy() {
    this.#plot.destroy();
  }

  #positionAt(left) {
    return Math.max(0, Math.min(this.#windows.length - 1, Math.round(this.#plot.posToVal(left, "x"))));
  }

  #draw(painter) {
    const plot = this.#plot;
    if (!this.#windows.length) return;
    plot.ctx.save();
    painter(
      plot.ctx,
      (value) => plot.valToPos(value, "x", true),
      (value) => plot.valToPos(value, "y", true),
      plot.bbox,
    );
    plot.ctx.restore();
  }

  #markSelected(context, x, _y, box) {
    if (this.#selected < 0) return;
    context.fillStyle = colour("text");
    context.fillRect(x(this.#selected) - devicePixelRatio / 2, box.top, devicePixelRatio, box.height);
    context.beginPath();
    context.arc(x(this.#selected), box.top + box.height, 3.5 * devicePixelRatio, 0, 2 * Math.PI);
    context.fill();
  }

  #showTip(describe) {
    const { left } = this.#plot.cursor;
    this.#tip.hidden = !(left >= 0 && this.#windows.length);
    if (this.#tip.hidden) return;
    fill(this.#tip, describe(this.#positionAt(left)));
    const fits = left + this.#tip.offsetWidth + 12 < this.#plot.over.clientWidth;
    this.#tip.style.left = `${fits ? left + 12 : Math.max(0, left - this.#tip.offsetWidth - 12)}px`;
  }

  #zoom(onZoom) {
    const { left, width } = this.#plot.select;
    this.#plot.setSelect({ width: 0, height: 0 }, false);
    if (width >= DRAG_PIXELS)
      onZoom([left, left + width].map((edge) => this.#windows[this.#positionAt(edge)]));
  }
}
