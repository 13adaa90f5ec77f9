// Per-writer error rates, learning curves, drift alerts and throughput.

import { ask } from "./api.js";
import { bars, curves } from "./charts.js";
import { count, el, fill, link, percent } from "./dom.js";

const REFRESH = 10000; // milliseconds
const TOTALS = { pages: "pages read", fields: "fields", waiting: "in doubt", verified: "verified" };
const COLUMNS = ["Writer", "Pages", "Fields", "Sent to review", "In doubt now", "Verified", "Wrong",
  "Error rate (95% interval)", "Expected", "Most confused", "Drift"];

const name = (writer) => el("bdi", {}, writer ?? el("i", {}, "unknown writer"));
const when = (seconds) => new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function dashboard(root, parameters, signal) {
  const totals = el("div", { className: "totals" });
  const [curve, flow, alerts, table] = [el("div"), el("div"), el("div"), el("div")];
  const change = (key, value) => {
    parameters.set(key, value);
    return load();
  };
  const search = el("input", { type: "search", placeholder: "Find a writer", ariaLabel: "Find a writer" });
  search.oninput = () => change("search", search.value);
  const period = el("select", { ariaLabel: "Period", onchange: () => change("period", period.value) },
    ["hour", "day", "month"].map((value) => el("option", { value }, `last ${value}`)));
  const panel = (...children) => el("div", { className: "panel" }, children);
  fill(root, totals, alerts,
    el("div", { className: "pair" }, panel(curve), panel(el("h2", {}, "Pages read", period), flow)),
    panel(el("h2", {}, "Writers", search), table));
  let latest = 0;

  async function load() {
    const turn = ++latest;
    const figures = await ask(`dashboard?${parameters}`);
    if (turn !== latest) return;
    const focused = table.contains(document.activeElement) && document.activeElement.dataset.writer;
    fill(totals, Object.entries(TOTALS).map(([key, label]) =>
      panel(el("b", {}, figures.totals[key].toLocaleString("en")), label)));
    fill(alerts, figures.alerts.map(alert));
    fill(curve, learning(figures.chosen));
    fill(flow, bars("Pages read", figures.throughput.map(({ at, pages }) => [when(at), pages])));
    fill(table, writers(figures, (writer) => change("writer", writer)));
    const same = [...table.querySelectorAll("button")].find((button) => button.dataset.writer === focused);
    same?.focus({ preventScroll: true });
  }

  const refresh = setInterval(() => document.hidden || load(), REFRESH);
  signal.onabort = () => clearInterval(refresh);
  load();
}

function alert({ writer, source, at }) {
  return el("p", { className: "alert" }, el("b", {}, "Drift: "), "the writing of ", name(writer), " changed at ",
    el("bdi", {}, source), `, read ${when(at)}. Someone else may be using this id.`);
}

function learning(chosen) {
  if (!chosen?.curve.length) return [el("h2", {}, "Learning curve"), el("p", { className: "nothing" }, "No writing yet.")];
  const column = (key) => chosen.curve.map((step) => step[key]);
  const series = { review: column("review_share"), expected: column("estimated_error_rate") };
  return [
    el("h2", {}, el("span", {}, "Learning curve of ", name(chosen.writer)), el("small", { className: "legend" },
      el("i", { className: "review" }), "sent to review", el("i", { className: "expected" }), "expected wrong")),
    curves("Learning curve", column("fields_seen"), series),
  ];
}

function writers({ writers: lines, chosen, found }, choose) {
  const row = (line) => {
    const { writer, error_rate: rate, error_rate_interval: interval } = line;
    const cells = [
      el("button", { onclick: () => choose(writer ?? "") }, name(writer)),
      line.pages, line.fields, percent(line.review_share),
      writer && line.waiting ? el("a", { href: link("queue", { writer }) }, line.waiting) : line.waiting,
      line.verified, line.errors,
      rate === null ? el("small", {}, "too few checked")
        : [percent(rate), el("small", {}, ` (${percent(interval[0])} to ${percent(interval[1])})`)],
      percent(line.estimated_error_rate),
      line.confusions.slice(0, 3).map((pair) => confusion(writer, pair)),
      line.drift_alerts ? el("span", { className: "badge review" }, count(line.drift_alerts, "alert")) : "",
    ];
    cells[0].dataset.writer = writer ?? "";
    return el("tr", { className: writer === chosen.writer ? "on" : "" }, cells.map((cell) => el("td", {}, cell)));
  };
  return [
    el("table", {}, el("thead", {}, el("tr", {}, COLUMNS.map((title) => el("th", {}, title)))),
      el("tbody", {}, lines.map(row))),
    el("small", {}, found > lines.length && `The ${lines.length} of ${count(found, "writer")} with the most in doubt. `,
      "The error rate is of first readings, and comes from reviews and random audits. ",
      "The expected rate comes from confidence alone."),
  ];
}

function confusion(writer, pair) {
  const title = `${pair.true || "nothing"} was read as ${pair.read || "nothing"}, ${count(pair.count, "time")}`;
  const href = link("grid", { character: pair.read || pair.true, writer });
  return el("a", { className: "confusion", href, title }, `${pair.true || "∅"}→${pair.read || "∅"}`);
}
