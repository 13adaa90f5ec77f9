// The characters read as one class. Opening one shows its field, to be corrected there.

import { ask, oneAtATime } from "./api.js";
import { Card } from "./card.js";
import { count, el, fill, isUndo, keys, link } from "./dom.js";
import { release, undo, verify } from "./record.js";

const address = (character, writer) => link("grid", { character, writer });

export function grid(root, parameters, signal) {
  const asked = Object.fromEntries(parameters);
  const act = oneAtATime();
  const card = new Card((text) => act(() => submit(text)));
  const problem = el("p", { className: "reason" });
  const dialog = el("dialog", {}, card.element, problem, keys(["Enter", "save"], ["Esc", "close"]));
  const [bar, tiles] = [el("div"), el("div", { className: "tiles panel" })];
  const hints = keys(["0–9 A–Z", "show that character"], ["← → ↑ ↓", "move"], ["Enter", "open"],
    ["Ctrl+Z", "undo"]);
  fill(root, bar, tiles, hints, dialog);
  let [sheet, at] = [null, 0];

  async function load() {
    sheet = await ask(`grid?${parameters}`);
    const { character } = sheet;
    const writers = el("select", { ariaLabel: "Writer" }, el("option", { value: "" }, "All writers"),
      sheet.writers.map((writer) => el("option", { value: writer, selected: writer === asked.writer }, writer)));
    writers.onchange = () => (location.hash = address(character, writers.value));
    const classes = sheet.characters.map((one) =>
      el("a", { href: address(one, asked.writer), ariaCurrent: one === character ? "true" : null }, one));
    fill(
      bar,
      el("p", { className: "classes" }, classes),
      el("p", { className: "summary" }, writers,
        el("span", {}, `${count(sheet.tiles.length, "character")} read as `, el("b", {}, character), ", the oddest first"),
        el("span", { className: "legend" }, el("i", { className: "review" }), "in doubt",
          el("i", { className: "verified" }), "verified"),
        sheet.older && el("a", { href: link("grid", { ...asked, character, before: sheet.older }) }, "Older fields")),
    );
    fill(tiles, sheet.tiles.map(tile));
    tiles.children[Math.min(at, sheet.tiles.length - 1)]?.focus({ preventScroll: true });
  }

  function tile({ field, name, value, writer, status, picture }, index) {
    const title = `${name}: ${value} (${writer ?? "unknown writer"})`;
    const onclick = () => act(async () => open(await ask(`fields/${field}`)));
    return el("button", { className: status, title, onclick, onfocus: () => (at = index) },
      el("img", { src: picture, alt: title }));
  }

  function open(item) {
    problem.textContent = "";
    dialog.showModal();
    card.show(item);
  }

  async function submit(text) {
    try {
      await verify(card.item, text, { advance: false });
    } catch (error) {
      if (error.status === 409) card.show(await ask(`fields/${card.item.field}`));
      problem.textContent = error.message;
      return;
    }
    dialog.close();
    await load();
  }

  addEventListener("keydown", (event) => {
    if (!sheet || dialog.open || event.target.matches("input, select")) return;
    const across = [...tiles.children].filter((one) => one.offsetTop === tiles.firstChild.offsetTop).length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
    const character = [event.key, event.key.toUpperCase()].find((key) => sheet.characters.includes(key));
    if (isUndo(event)) act(() => undo().then(release).then(load));
    else if (event.ctrlKey || event.metaKey || event.altKey) return;
    else if (step) tiles.children[at + step]?.focus();
    else if (character) location.hash = address(character, asked.writer);
    else return;
    event.preventDefault();
  }, { signal });

  act(load);
}
