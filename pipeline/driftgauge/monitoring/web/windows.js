// One model's windows, unpacked from the chunks of history.py, and what the charts derive from them.

import { bytesOf } from "./sources.js";

const ARRAYS = { d: Float64Array, f: Float32Array, i: Int32Array, H: Uint16Array, B: Uint8Array };
const DRIFT = 1;
const ALERT = 2;

const orNull = (value) => (Number.isFinite(value) ? value : null);

function unpack(chunk) {
  const columns = { names: chunk.names };
  for (const [name, [type, data]] of Object.entries(chunk.columns)) {
    columns[name] = new ARRAYS[type](bytesOf(data).buffer);
  }
  let point = 0;
  return Array.from(columns.time, (time, row) => ({
    number: chunk.start + row,
    time: orNull(time),
    offset: columns.offset[row],
    onset: orNull(columns.onset[row]),
    partition: columns.partition[row],
    revision: columns.revision[row],
    fdd: orNull(columns.fdd[row]),
    threshold: orNull(columns.threshold[row]),
    drift: Boolean(columns.flags[row] & DRIFT),
    alert: Boolean(columns.flags[row] & ALERT),
    columns,
    firstPoint: point,
    endPoint: (point += columns.points[row]),
  }));
}

export class Windows {
  /** In the order of their times. Partitions deliver theirs side by side. */
  all = [];
  #chunks = new Map();
  #start = Infinity;
  #end = 0;

  /** Hold the last `count` of a model's windows. Returns whether anything changed. */
  async load(source, model, count) {
    const start = Math.max(model.first, model.end - count);
    if (start >= this.#start && model.end <= this.#end) return false;
    for (const chunk of await source.chunks(
      model.name,
      start < this.#start ? start : Math.max(start, this.#end),
    )) {
      this.#chunks.set(chunk.start, unpack(chunk));
    }
    for (const [first, windows] of this.#chunks)
      if (first + windows.length <= start) this.#chunks.delete(first);
    this.all = [].concat(...this.#chunks.values()).sort((a, b) => a.time - b.time || a.number - b.number);
    this.#start = Math.min(...this.#chunks.keys());
    this.#end = model.end;
    return true;
  }
}

export const ratioOf = ({ fdd, threshold }) => (fdd !== null && threshold ? fdd / threshold : null);

/** The [first, last] positions of each run of windows that have a flag. */
export function stretches(windows, flag) {
  const found = [];
  windows.forEach((window, position) => {
    if (!window[flag]) return;
    if (found.at(-1)?.[1] === position - 1) found.at(-1)[1] = position;
    else found.push([position, position]);
  });
  return found;
}

/** Alerts from first to last window. A quiet partition's windows in between do not end one. */
export function alerts(windows) {
  const found = [];
  const alerting = new Set();
  windows.forEach((window, position) => {
    if (!window.alert) return alerting.delete(window.partition);
    if (alerting.size) found.at(-1)[1] = position;
    else found.push([position, position]);
    alerting.add(window.partition);
  });
  return found;
}

/** The position of the window in which an alert's drift began, or -1 if it is not among these. */
export function onsetOf(windows, alertStart) {
  const { partition, onset } = windows[alertStart];
  let position = onset === null ? -1 : alertStart;
  while (position >= 0 && (windows[position].partition !== partition || windows[position].offset > onset))
    position--;
  return position;
}

function eachPoint(windows, visit) {
  windows.forEach(({ columns, firstPoint, endPoint }, position) => {
    for (let point = firstPoint; point < endPoint; point++) {
      visit(
        columns.names[columns.label[point]],
        orNull(columns.ratio[point]),
        columns.drift[point],
        position,
      );
    }
  });
}

/** A label's impact is its FDD over its threshold, summed over the windows in which it drifted. */
export function rankLabels(windows) {
  const labels = new Map();
  eachPoint(windows, (name, ratio, drift) => {
    let label = labels.get(name);
    if (!label) labels.set(name, (label = { name, impact: 0, drifted: 0, peak: null }));
    label.drifted += drift;
    label.impact += drift * (ratio ?? 1);
    if (ratio > label.peak) label.peak = ratio;
  });
  return [...labels.values()].sort((a, b) => b.impact - a.impact || b.peak - a.peak);
}

/** Each label's mean ratio over every `width` windows, and null where it has none. */
export function labelCurves(windows, names, width) {
  const length = Math.ceil(windows.length / width);
  const curves = new Map(names.map((name) => [name, [new Float64Array(length), new Uint32Array(length)]]));
  eachPoint(windows, (name, ratio, _drift, position) => {
    const curve = curves.get(name);
    if (!curve || ratio === null) return;
    curve[0][Math.floor(position / width)] += ratio;
    curve[1][Math.floor(position / width)] += 1;
  });
  return [...curves.values()].map(([sums, counts]) =>
    Array.from(sums, (sum, bin) => orNull(sum / counts[bin])),
  );
}
