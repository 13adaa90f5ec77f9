// Shows the view that the address names. A view takes its element, its parameters, and a signal that it was left.

import { dashboard } from "./dashboard.js";
import { say } from "./dom.js";
import { editor } from "./editor.js";
import { grid } from "./grid.js";
import { queue } from "./queue.js";

const VIEWS = { queue, grid, dashboard, editor };
let leaving = new AbortController();

function route() {
  const [asked, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(VIEWS, asked) ? asked : "queue";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  leaving.abort();
  leaving = new AbortController();
  const root = Object.assign(document.createElement("section"), { className: name });
  document.querySelector("main").replaceChildren(root);
  say("");
  VIEWS[name](root, new URLSearchParams(query), leaving.signal);
}

const reviewer = document.getElementById("reviewer");
reviewer.value = localStorage.reviewer ?? "";
reviewer.oninput = () => (localStorage.reviewer = reviewer.value);
reviewer.onkeydown = (event) => event.key === "Enter" && document.querySelector(".answer")?.focus();

addEventListener("unhandledrejection", (event) => {
  say(event.reason.message, true);
  if (event.reason.status < 500) event.preventDefault(); // a refusal is no fault of the page
});
addEventListener("hashchange", route);
addEventListener("pagehide", () => leaving.abort());
addEventListener("pageshow", route);
