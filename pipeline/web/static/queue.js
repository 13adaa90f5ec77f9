// The queue: one field at a time, all from the keyboard.

import { ask, oneAtATime } from "./api.js";
import { Card } from "./card.js";
import { count, el, fill, isUndo, keys } from "./dom.js";
import { release, tab, tally, undo, verify } from "./record.js";

const POLL = 3000; // milliseconds between looks at an empty queue

export function queue(root, parameters, signal) {
  const writer = parameters.get("writer");
  const act = oneAtATime();
  const card = new Card((text) => act(() => submit(text)));
  const [summary, empty] = [el("p", { className: "summary" }), el("div", { className: "nothing", hidden: true })];
  const hints = keys(["Enter", "confirm"], ["type", "replace"], ["↓ ↑", "other readings"], ["Esc", "start again"],
    ["Page Down", "skip"], ["Ctrl+Z", "undo"]);
  card.element.hidden = true;
  fill(root, summary, card.element, empty, hints);
  let item = null;

  function show(reply) {
    if (signal.aborted) return release();
    item = reply.item;
    const { verified, settled } = tally();
    fill(
      summary,
      el("span", {}, el("b", { id: "waiting" }, reply.waiting.toLocaleString("en")), " waiting",
        writer && [" from ", el("bdi", {}, writer), " (", el("a", { href: "#queue" }, "show all"), ")"]),
      el("span", {}, el("b", {}, verified), " verified by you"),
      el("span", {}, el("b", { id: "settled" }, settled), " settled by what you taught"),
    );
    [card.element.hidden, empty.hidden] = [!item, Boolean(item)];
    if (item) return card.show(item);
    const held = `Other reviewers have the last ${count(reply.waiting, "field")} on screen.`;
    fill(empty, el("h1", {}, "Nothing to review"), el("p", {}, reply.waiting ? held : "New fields will appear here."));
  }

  const next = async () => show(await ask("next", { tab, writer, after: item?.field ?? 0 }));

  async function submit(text) {
    try {
      show(await verify(item, text, { writer, after: item.field }));
    } catch (error) {
      if (error.status === 409) await next();
      else card.input.select();
      throw error;
    }
  }

  addEventListener("keydown", (event) => {
    if (event.target.id === "reviewer") return;
    if (item && (event.key === "Escape" || (isUndo(event) && card.edited))) card.choose(0);
    else if (isUndo(event)) act(async () => show(await undo({ writer })));
    else if (event.key === "PageDown") act(next);
    else return event.target === document.body && event.key !== "Tab" && item && card.input.focus();
    event.preventDefault();
  }, { signal });

  const poll = setInterval(() => item || act(next), POLL);
  signal.onabort = () => {
    clearInterval(poll);
    release();
  };
  act(next);
}
