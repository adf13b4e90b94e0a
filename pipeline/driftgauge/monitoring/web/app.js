// Picks the view that the address names, and keeps it current.

import { fill, refresh } from "./dom.js";
import { ModelPage } from "./model.js";
import { connectionView, noticesView } from "./notices.js";
import { Overview } from "./overview.js";
import { MonitorSource, ReportSource } from "./sources.js";

const POLL_MS = 1000;

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("report").textContent);
const source = report ? new ReportSource(report) : new MonitorSource();

let view = null;
let lastOverview = null;
let timer;

function openView() {
  const address = new URLSearchParams(location.hash.slice(1));
  const model = address.get("model") ?? (report?.models.length === 1 ? report.models[0].name : null);
  view?.destroy();
  view = model === null ? new Overview() : new ModelPage(source, model, address.get("window"));
  document.title = model === null ? "driftgauge" : `${model} · driftgauge`;
  fill(byId("view"), view.element);
  poll();
}

async function poll() {
  clearTimeout(timer);
  const polled = view;
  let lost = false;
  try {
    const overview = await source.overview(polled.name ?? null);
    if (polled !== view) return;
    const restarted = lastOverview && lastOverview.epoch !== overview.epoch;
    lastOverview = overview;
    if (restarted) return openView();
    await polled.update(overview);
  } catch (error) {
    console.warn(error);
    lost = true;
  }
  if (polled !== view) return;
  refresh(byId("connection"), connectionView(lastOverview, lost));
  refresh(byId("notices"), noticesView(lastOverview, lost));
  // What is not the present must not look like it.
  byId("view").classList.toggle("outdated", source.live && (lost || lastOverview.feed.state !== "live"));
  if (source.live) timer = setTimeout(poll, POLL_MS);
}

addEventListener("hashchange", openView);
addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !event.altKey && !event.metaKey && !event.target.matches("input, select")) view.step?.(by);
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.draw?.());
openView();
