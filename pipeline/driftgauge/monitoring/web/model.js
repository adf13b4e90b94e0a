// A model's page: which windows are in view and which one is chosen. The panels draw them.

import { Detail } from "./detail.js";
import { fill, h, named, refresh } from "./dom.js";
import { Labels } from "./labels.js";
import { headline, linkTo, shownState } from "./overview.js";
import { Timeline, strongest } from "./timeline.js";
import { Windows, alerts } from "./windows.js";
import { badge, counted, whole } from "./wording.js";

const RANGES = [200, 2000, 20000];
const RECENT_WINDOWS = 10;

/** Window numbers change when a monitor restarts, so a link names the window's place instead. */
const placeOf = (window) => `${window.partition}-${window.offset}`;

export class ModelPage {
  #windows = new Windows();
  #model = null;
  #range;
  #zoom = null;
  #inView = [];
  #selected = null;
  #loading = Promise.resolve();
  #title = h(".title");
  #ranges = h(".segments", { role: "group", ariaLabel: "Windows in view" });
  #partition = h("select", { ariaLabel: "Partition", onchange: () => this.#setZoom(null) });
  #panels = h(".panels", { hidden: true });
  element = h("div", this.#title, this.#panels);

  constructor(source, name, linkedPlace) {
    Object.assign(this, { source, name, linkedPlace });
    this.#range = source.live ? RANGES[0] : Infinity;
    const actions = { onPick: (window) => this.#select(window), onZoom: (ends) => this.#setZoom(ends) };
    const controls = h(".controls", this.#partition, this.#ranges);
    this.timeline = new Timeline({ ...actions, controls, onAlert: (windows) => this.#selectAmong(windows) });
    this.labels = new Labels(actions);
    this.detail = new Detail(source, name, {
      onStep: (by) => this.step(by),
      onNumber: (number) => this.#selectNumber(number),
    });
    fill(this.#panels, this.timeline.element, this.detail.element, this.labels.element);
  }

  async update({ models, now, feed }) {
    const model = models.find(({ name }) => name === this.name);
    this.#panels.hidden = !model;
    if (!model) return refresh(this.#title, this.#heading(null, "There are no windows of this model."));
    this.#model = model;
    await this.#load();
    const alerting = this.source.live && model.state === "alert";
    const recent = () => this.#windows.all.filter((window) => window.alert).slice(-RECENT_WINDOWS);
    const onclick = () => this.#selectAmong(recent());
    refresh(
      this.#title,
      this.#heading(
        this.source.live && badge(shownState(model)),
        this.source.live ? headline(model, now) : this.#totals(),
      ),
      alerting && h("button.primary", { onclick }, "Show the events"),
    );
    if (feed && feed.state !== "live") return;
    if (this.linkedPlace) await this.#followLink();
    // Whoever comes from a page should find the events without a click.
    else if (!this.#selected && alerting) this.#selectAmong(recent(), false);
    else if (!this.#selected) this.#selectNumber(this.source.explained(this.name)[0], false);
  }

  step(by) {
    const position = this.#inView.findIndex((window) => window.number === this.#selected?.number);
    this.#select(position < 0 ? this.#inView.at(-1) : this.#inView[position + by]);
  }

  draw() {
    this.timeline.show(this.#inView, this.#selected);
    this.labels.show(this.#inView, this.#selected);
  }

  destroy() {
    this.timeline.destroy();
    this.labels.destroy();
  }

  #heading(state, text) {
    const back = this.source.live && h("a.back", { href: "#" }, "← All models");
    return h("div", back, h("h1", named(this.name), state), h("p.headline", text));
  }

  #totals() {
    const { all } = this.#windows;
    const drifted = all.filter((window) => window.drift).length;
    const cut = this.#model.first > 0 && ` The first ${counted(this.#model.first, "window")} are left out.`;
    return [
      `${whole(drifted)} of ${counted(all.length, "window")} drifted, with ${counted(alerts(all).length, "alert")}.`,
      cut,
    ];
  }

  /** Loads take turns, so that a slow one cannot overwrite a later one. A zoomed view stands still. */
  #load() {
    const load = async () => {
      if (!this.#zoom && (await this.#windows.load(this.source, this.#model, this.#range))) this.#arrange();
    };
    return (this.#loading = this.#loading.then(load, load));
  }

  async #followLink() {
    const find = (windows) => windows.findLast((window) => placeOf(window) === this.linkedPlace);
    if (!find(this.#inView)) await this.#setRange(Infinity);
    this.#select(find(this.#inView));
    this.linkedPlace = null;
  }

  async #setRange(range) {
    this.#range = range;
    this.#setZoom(null);
    await this.#load();
  }

  #setZoom(ends) {
    this.#zoom = ends;
    this.#arrange();
  }

  #arrange() {
    const { all } = this.#windows;
    const partitions = [...new Set(all.map((window) => window.partition))].sort((a, b) => a - b);
    refresh(
      this.#partition,
      new Option("All partitions", ""),
      partitions.map((number) => new Option(`Partition ${number}`, number)),
    );
    this.#partition.hidden = partitions.length < 2;
    const [first, last] =
      this.#zoom?.map(({ number }) => all.findIndex((window) => window.number === number)) ?? [];
    const inRange = this.#zoom ? all.slice(first, last + 1) : all.slice(-this.#range);
    const chosen = this.#partition.value;
    this.#inView = chosen ? inRange.filter((window) => window.partition === Number(chosen)) : inRange;

    const ranges = [...RANGES.filter((range) => range < this.#model.end - this.#model.first), Infinity];
    const current = !this.#zoom && ranges.find((range) => range >= this.#range);
    const button = (range) =>
      h(
        "button",
        { onclick: () => this.#setRange(range), ariaPressed: String(range === current) },
        range < Infinity ? `Last ${whole(range)}` : "All",
      );
    refresh(
      this.#ranges,
      ranges.length > 1 && ranges.map(button),
      this.#zoom && h("button", { onclick: () => this.#setZoom(null) }, "Zoom out"),
    );
    this.draw();
  }

  #selectAmong(windows, reveal) {
    const explained = this.source.explained(this.name);
    if (windows.length)
      this.#select(windows.find(({ number }) => explained.includes(number)) ?? strongest(windows), reveal);
  }

  #selectNumber(number, reveal) {
    this.#select(
      this.#windows.all.find((window) => window.number === number),
      reveal,
    );
  }

  #select(window, reveal = true) {
    if (!window) return;
    this.#selected = window;
    history.replaceState(null, "", `${linkTo(this.name)}&window=${placeOf(window)}`);
    this.draw();
    this.detail.show(window);
    if (reveal) this.detail.heading.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }
}
