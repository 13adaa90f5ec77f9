// Verifies fields, and remembers this tab's changes so that any view can undo them.

import { ask } from "./api.js";
import { count, say } from "./dom.js";

export const tab = crypto.randomUUID();
const changes = [];

export const tally = () => ({
  verified: changes.length,
  settled: changes.reduce((sum, change) => sum + change.settled, 0),
});

export async function verify(item, text, more) {
  const reviewer = document.getElementById("reviewer").value;
  const reply = await ask("verify", { tab, reviewer, field: item.field, seen: item.seen, text, ...more });
  if (reply.change) changes.push({ number: reply.change, settled: reply.settled });
  const learned = reply.settled ? ` What it taught settled ${count(reply.settled, "more field")}.` : "";
  say(`${item.name} ${reply.outcome}: ${text || "(empty)"}.${learned}`);
  return reply;
}

export async function undo(more) {
  if (!changes.length) throw new Error("There is nothing to undo.");
  const reply = await ask("undo", { tab, change: changes.at(-1).number, ...more }).catch((error) => {
    if (error.status === 400) changes.pop();
    throw error;
  });
  changes.pop();
  say(`Undone: ${reply.item.name} is as it was.`);
  return reply;
}

export const release = () => ask("release", { tab }, { keepalive: true }).catch(() => {});
