// What is wrong when the page cannot show the present, and what to do about it.

import { h, named } from "./dom.js";
import { counted, moment } from "./wording.js";

const notice = (kind, title, ...text) => h(`.notice.${kind}`, h("b", title), h("p", text));
const literal = (text) => h("code", named(text));

/** `lost` is set while the monitor itself does not answer. `overview` is then its last answer, if any. */
export function connectionView(overview, lost) {
  if (!lost && !overview.feed) return h("span.connection", "Report");
  const state = lost ? "disconnected" : overview.feed.state;
  const text = {
    connecting: "Connecting",
    loading: "Loading",
    live: "Live",
    no_topic: "No topic",
    disconnected: "Disconnected",
  };
  return h(`span.connection.${state}`, text[state]);
}

export function noticesView(overview, lost) {
  if (lost) {
    const shown = overview && `This is the state of ${moment(overview.now)}. `;
    return notice(
      "bad",
      "The monitor does not answer",
      shown,
      "Check that ",
      literal("driftgauge monitor"),
      " is running. This page keeps trying.",
    );
  }
  const { feed, models } = overview;
  if (!feed)
    return !models.length && notice("empty", "No windows", "The source has no events that could be scored.");
  const topic = literal(feed.topic);
  const views = {
    connecting: () => notice("empty", "Connecting to Kafka", "At ", literal(feed.bootstrap), "."),
    loading: () =>
      notice(
        "info",
        "Reading the history",
        `${counted(feed.records, "window")} so far. States are not current until it is all read.`,
      ),
    disconnected: () =>
      notice(
        "bad",
        "The monitor cannot reach Kafka",
        "Nothing new can arrive. Check that ",
        literal(feed.bootstrap),
        " is up, and the monitor's ",
        literal("--kafka-config"),
        ". Kafka's client says: ",
        feed.problem,
      ),
    no_topic: () =>
      notice(
        feed.records ? "bad" : "empty",
        "The drift topic cannot be read",
        topic,
        `: ${feed.problem}. A worker creates it when it starts. Start `,
        literal("driftgauge worker"),
        ", or check ",
        literal("--drift-topic"),
        " and the monitor's access.",
      ),
    live: () =>
      !feed.records &&
      notice(
        "empty",
        "No windows yet",
        "The topic ",
        topic,
        " has no drift records. The first comes when ",
        literal("driftgauge worker"),
        " has read a whole window of a calibrated model's events.",
      ),
  };
  return [
    views[feed.state](),
    feed.foreign > 0 &&
      notice(
        "info",
        `Skipped ${counted(feed.foreign, "message")}`,
        "Not drift records of this release. Check what else writes to ",
        topic,
        ".",
      ),
  ];
}
