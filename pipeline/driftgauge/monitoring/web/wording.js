// How numbers, times and verdicts are put into words.

import { h } from "./dom.js";

const STATES = {
  alert: "Alert",
  drift: "Drift",
  stale: "Stale",
  too_few_events: "Too few events",
  healthy: "Healthy",
};

/** The most urgent first. */
export const STATE_ORDER = Object.keys(STATES);

export const CAUSES = {
  label_shares: "The shares of the predicted labels changed",
  within_labels: "Embeddings moved inside their labels",
  outside_subspace: "Embeddings moved in directions that the baseline hardly has",
  distribution: "The embeddings' overall distribution changed",
};

export const UNSCORED = {
  too_few_events: "too few",
  unknown_label: "new label",
  thin_baseline: "thin baseline",
};

export const CUT_SHORT = {
  end: "by the end of the events",
  reset: "by an offset reset",
  retired: "when the baseline was retired",
};

export const badge = (state) => h(`span.badge.${state}`, STATES[state]);

const numbers = (options) => {
  const format = new Intl.NumberFormat("en", options);
  return (value) => (Number.isFinite(value) ? format.format(value) : "–");
};
export const whole = numbers({ maximumFractionDigits: 0 });
export const percent = numbers({ style: "percent", minimumFractionDigits: 1 });
const plainFigure = numbers({ maximumSignificantDigits: 3 });
const farFigure = numbers({ maximumSignificantDigits: 3, notation: "scientific" });
export const figure = (value) => (value && (value < 1e-3 || value >= 1e6) ? farFigure : plainFigure)(value);
export const chance = (p) => (p !== null && p < 1e-3 ? "< 0.001" : figure(p));
export const multiple = (ratio) =>
  Number.isFinite(ratio) ? `${ratio < 10 ? ratio.toFixed(2) : figure(ratio)}×` : "–";
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

const times = (options) => {
  const format = new Intl.DateTimeFormat("en-GB", options);
  return (time) => (Number.isNaN(new Date(time).getTime()) ? "–" : format.format(time));
};
export const clock = times({ timeStyle: "medium" });
export const day = times({ day: "numeric", month: "short" });
export const moment = (time) => `${day(time)} ${clock(time)}`;
export const fullMoment = times({ dateStyle: "medium", timeStyle: "long" });

export function duration(ms) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 100) return `${seconds} s`;
  if (seconds < 100 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/** Events from a file may have no times, and then their row stands in. */
export const when = (time, offset) => (time === null ? `row ${whole(offset)}` : moment(time));
