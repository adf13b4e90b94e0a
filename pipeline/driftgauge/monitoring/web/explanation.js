// The events behind a window: its over-represented clusters, and a picture beside the baseline.

import { cells, h, listed, named, svg, table } from "./dom.js";
import { counted, percent, whole } from "./wording.js";

const FIRST_EVENTS = 5;

/** Points are [x, y, cluster], with x and y from 0 to 1, and cluster 0 for none. */
function scatter(title, points) {
  const dots = points
    .toSorted((a, b) => (b[2] || 99) - (a[2] || 99))
    .map(([x, y, cluster]) => {
      const kind = cluster ? `cluster-${cluster}` : "";
      return svg("circle", { cx: 4 + 92 * x, cy: 72 - 68 * y, r: cluster ? 0.95 : 0.75, class: kind });
    });
  return h(
    "figure",
    svg("svg", { viewBox: "0 0 100 76", role: "img", "aria-label": title }, dots),
    h("figcaption", title),
  );
}

function clusterView({ count, share, baseline_share, labels, events }, index) {
  const row = ({ id, label, offset }) =>
    h("tr", cells(h("code", named(id ?? "–")), named(label ?? "–"), h("code", String(offset))));
  const rows = events.map(row);
  const eventTable = table("events", ["Typical event", "Label", "Offset"], rows.slice(0, FIRST_EVENTS));
  const more = ({ target }) => {
    eventTable.tBodies[0].append(...rows.slice(FIRST_EVENTS));
    target.remove();
  };
  return h(
    "details.cluster",
    { open: index === 0 },
    h(
      "summary",
      h(`i.swatch.cluster-${index + 1}`),
      h("b", `${percent(share)} of this window`),
      h("span", `${percent(baseline_share)} of the baseline`),
    ),
    h(
      "p.note",
      counted(count, "event"),
      labels.length > 0 && [
        ", labelled ",
        listed(labels.map((part) => [h("b", named(part.label)), ` (${whole(part.count)})`])),
      ],
    ),
    eventTable,
    rows.length > FIRST_EVENTS &&
      h("button.link", { onclick: more }, counted(rows.length - FIRST_EVENTS, "more event")),
  );
}

export function explanationView({ clusters, picture, notes }) {
  return [
    picture.window.length > 0 &&
      h(".picture", scatter("Baseline", picture.baseline), scatter("This window", picture.window)),
    picture.window.length > 0 &&
      h("p.note.caption", "One dot an event. Further right is less like the baseline."),
    clusters.map(clusterView),
    notes.map((note) => h("p.note", note)),
  ];
}
