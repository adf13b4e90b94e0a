// Every model and its state, the most urgent first.

import { h, listed, named, refresh, svg } from "./dom.js";
import { CAUSES, STATE_ORDER, badge, counted, duration, multiple, when, whole } from "./wording.js";

const LISTED_MODELS = 200;

export const linkTo = (model) => `#${new URLSearchParams({ model })}`;

/** An alert stays one when its model falls silent. */
export const shownState = (model) => (model.stale && model.state !== "alert" ? "stale" : model.state);

/** A model's state in a sentence or two. */
export function headline(model, now) {
  const onset = model.onset_offset !== null && ` since ${when(model.onset_time, model.onset_offset)}`;
  const state = {
    alert: ["Sustained drift", onset, "."],
    drift: "The last window drifted. That alone is no alert.",
    healthy: "No drift in the last window.",
    too_few_events: "The last window had too few events to be scored.",
  }[model.state];
  const drifting = model.state === "alert" || model.state === "drift";
  const labels = drifting &&
    model.labels.length > 0 && [
      ` Most affected label${model.labels.length > 1 ? "s" : ""}: `,
      listed(model.labels.map(named)),
      ".",
    ];
  const silence = `No window for ${duration(now - model.written)}. Check its producer, its baseline and the workers. `;
  return [model.stale && silence, shownState(model) !== "stale" && [state, labels]];
}

/** One bar a window: FDD over its threshold, which is the dashed line. */
function sparkline(recent) {
  const top = Math.max(1.5, ...recent.map(([ratio]) => ratio));
  const y = (ratio) => (32 * (1 - ratio / top)).toFixed(1);
  const bars = (drifted) =>
    recent
      .map(([ratio, drift], at) =>
        drift === drifted ? `M${181.5 + 3 * (at - recent.length)} 32V${y(ratio)}` : "",
      )
      .join("");
  return svg(
    "svg",
    { class: "spark", viewBox: "0 0 180 32", preserveAspectRatio: "none", "aria-hidden": true },
    svg("path", { d: bars(false) }),
    svg("path", { d: bars(true), class: "drifted" }),
    svg("path", { d: `M0 ${y(1)}H180`, class: "threshold" }),
  );
}

function modelRow(model, now) {
  return h(
    "a.model",
    { href: linkTo(model.name) },
    badge(shownState(model)),
    h(
      ".about",
      h("h2", named(model.name)),
      h("p.note", { title: CAUSES[model.cause] ?? "" }, headline(model, now)),
    ),
    sparkline(model.recent),
    h(".value", h("b", multiple(model.recent.at(-1)[0])), h("span.note", "FDD ÷ threshold")),
    h(
      ".value",
      h("b", counted(model.end - model.first, "window")),
      now && h("span.note", `last ${duration(now - model.written)} ago`),
    ),
  );
}

export class Overview {
  #search = h("input", { type: "search", placeholder: "Find a model", ariaLabel: "Find a model" });
  #tally = h("p.tally");
  #list = h(".card.models");
  #latest;
  element = h("div", h(".title", h("div", h("h1", "Models"), this.#tally), this.#search), this.#list);

  constructor() {
    this.#search.oninput = () => this.update(this.#latest);
  }

  update(overview) {
    const { models, now } = (this.#latest = overview);
    const urgency = (model) => STATE_ORDER.indexOf(shownState(model));
    const wanted = this.#search.value.trim().toLowerCase();
    const matches = models.filter((model) => model.name.toLowerCase().includes(wanted));
    matches.sort((a, b) => urgency(a) - urgency(b) || a.name.localeCompare(b.name));
    this.element.hidden = !models.length;
    this.#search.hidden = models.length <= 10;
    const counts = STATE_ORDER.map((state) => [
      state,
      models.filter((model) => shownState(model) === state).length,
    ]);
    refresh(
      this.#tally,
      counts.map(([state, count]) => count > 0 && h("span", badge(state), whole(count))),
    );
    refresh(
      this.#list,
      matches.slice(0, LISTED_MODELS).map((model) => modelRow(model, now)),
      !matches.length && h("p.placeholder", "No model has such a name."),
      matches.length > LISTED_MODELS &&
        h("p.placeholder", `${counted(matches.length - LISTED_MODELS, "more model")}. Find one by its name.`),
    );
  }

  destroy() {}
}
