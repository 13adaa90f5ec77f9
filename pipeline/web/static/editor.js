// The form editor: boxes on the blank, a trial scan, and the form file to save.

import { ask } from "./api.js";
import { CORNER, WHOLE, draggable, draw, moved } from "./boxes.js";
import { spelt } from "./card.js";
import { count, el, fill, isUndo, keys, say } from "./dom.js";
import { boxesOf, properties } from "./properties.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const firstBox = ([width, height]) => [0, 0, Math.round(width / 4), Math.round(height / 16)];

// The open form outlives the view, so that a look at the queue loses nothing.
let form = null;
addEventListener("beforeunload", (event) => form && form.saved !== JSON.stringify(form.draft) && event.preventDefault());

async function open(files) {
  const path = `editor/${crypto.randomUUID()}`;
  say("Opening…");
  for (const file of files) await ask(`${path}/file?${new URLSearchParams({ name: file.name })}`, file);
  const opened = await ask(`${path}/start`, files.map((file) => file.name));
  form = { ...opened, path, page: 1, chosen: null, part: 0, past: [], tried: [], saved: JSON.stringify(opened.draft) };
  say(`${form.file ? "Opened" : "Found"} ${count(form.draft.fields.length, "field")}.`);
}

async function tryScan([scan]) {
  say("Reading…");
  await ask(`${form.path}/check`, form.draft);
  form.tried = await ask(`${form.path}/try`, scan);
  form.page = form.tried[0].page;
  say(`Read ${scan.name}. Nothing of it is kept.`);
}

async function save() {
  const text = await ask(`${form.path}/check`, form.draft);
  const download = form.file ?? `${form.draft.name}.toml`;
  el("a", { href: `data:application/toml,${encodeURIComponent(text)}`, download }).click();
  form.saved = JSON.stringify(form.draft);
  say(`${download} is in your downloads. It looks for ${form.draft.blanks.join(", ")} in its own folder.`);
}

export function editor(root, parameters, signal) {
  const [bar, side, panel] = [el("p", { className: "summary" }), el("div", { className: "panel side" }), el("div")];
  const [sheet, list] = [el("div", { className: "picture sheet", tabIndex: -1 }), el("ol")];
  const picture = el("img", { alt: "The blank", draggable: false });
  const hints = keys(["drag", "draw, move or resize a box"], ["← → ↑ ↓", "nudge"], ["Shift+arrow", "resize"],
    ["Insert", "add"], ["Delete", "remove"], ["Ctrl+Z", "undo"]);
  const work = el("div", { className: "bench" }, el("div", {}, hints, sheet), side);
  const welcome = el("div", { className: "nothing" }, el("h1", {}, "Set up a form"),
    el("p", {}, "Open an image or PDF of the blank form, and its fields are found for you to adjust."),
    el("p", {}, "To change a form file, open it together with its blank."));
  fill(side, panel, list);
  fill(root, bar, welcome, work);
  const size = () => form.pages[form.page - 1].size;

  function edit(change, redraw = render) {
    form.past.push(JSON.stringify(form.draft));
    change();
    redraw();
  }

  function choose(field, part = 0) {
    document.activeElement.blur(); // which keeps anything half typed
    Object.assign(form, { chosen: field, part });
    render();
    sheet.focus({ preventScroll: true });
  }

  function add(box) {
    const { fields } = form.draft;
    let number = fields.length + 1;
    while (fields.some((field) => field.name === `field${number}`)) number++;
    edit(() => fields.push({ name: `field${number}`, type: "digits", page: form.page, box }));
    choose(fields.at(-1));
    panel.querySelector("input").select();
  }

  const nudge = (box, edges, step) => edit(() => box.splice(0, 4, ...moved(box, edges, step, size())));

  const remove = () => edit(() => {
    form.draft.fields = form.draft.fields.filter((field) => field !== form.chosen);
    form.chosen = null;
  });

  function undo() {
    if (form.past.length) Object.assign(form, { draft: JSON.parse(form.past.pop()), chosen: null });
    render();
  }

  function filePicker(label, multiple, use) {
    const input = el("input", { type: "file", multiple, hidden: true, name: label });
    input.onchange = () => input.files.length && use([...input.files]).finally(render);
    return [input, el("button", { onclick: () => input.click() }, label)];
  }

  function render() {
    [welcome.hidden, work.hidden] = [Boolean(form), !form];
    const keep = () => !form || form.saved === JSON.stringify(form.draft) || confirm("Discard the unsaved changes?");
    fill(bar, filePicker("Open a blank or form", true, async (files) => keep() && open(files)), form && tools());
    if (!form) return;
    const typed = (change) => {
      const { type } = form.chosen;
      edit(change, () => (form.chosen.type === type ? renderFields() : render())); // the panel keeps its focus
    };
    fill(panel, form.chosen
      ? [properties(form.chosen, form, typed), el("button", { onclick: remove }, "Remove this field")]
      : el("small", {}, "Click a box to set its name, type and rules."));
    renderFields();
  }

  function tools() {
    const name = el("input", { value: form.draft.name });
    name.onchange = () => edit(() => (form.draft.name = name.value.trim()), renderFields);
    const pages = el("select", { ariaLabel: "Page" },
      form.pages.map((_, index) => el("option", { selected: index + 1 === form.page }, `Page ${index + 1}`)));
    pages.onchange = () => {
      form.page = pages.selectedIndex + 1;
      choose(null);
    };
    return [el("label", {}, "Form ", name), form.pages.length > 1 && pages, ...filePicker("Try a scan", false, tryScan),
      el("button", { className: "primary", onclick: save }, "Save the form file")];
  }

  function renderFields() {
    const tried = form.tried.find(({ page }) => page === form.page);
    const fields = form.draft.fields.filter(({ page = 1 }) => page === form.page);
    const source = (tried ?? form.pages[form.page - 1]).picture;
    if (picture.src !== source) picture.src = source;
    fill(sheet, picture, fields.map((field) => boxesOf(field).map((box, part) => outline(field, box, part, tried))));
    fill(list, fields.map((field) => {
      const read = tried?.fields[field.name];
      const note = read && el("b", { className: read.status, title: read.reason ?? read.status }, spelt(read.value));
      const button = el("button", { className: field === form.chosen ? "on" : "", onclick: () => show(field) },
        el("bdi", {}, field.name), note ?? el("small", {}, field.type));
      button.onmousedown = (event) => event.preventDefault(); // or leaving the panel would redraw it in mid-click
      return el("li", {}, button);
    }));
  }

  function show(field) {
    choose(field);
    sheet.querySelector(".on").scrollIntoView({ block: "nearest" });
  }

  function outline(field, box, part, tried) {
    const element = draggable(box, sheet, size(), (dropped) => {
      if (dropped) edit(() => box.splice(0, 4, ...dropped), () => {});
      choose(field, part);
    });
    const read = tried?.fields[field.name];
    element.classList.add(...[field === form.chosen && "on", read?.status].filter(Boolean));
    element.dataset.name = field.name;
    element.style.setProperty("--cells", field.cells ?? 1);
    element.append(el("span", {}, field.options?.[part][0] ?? (read ? spelt(read.value) : field.name)));
    return element;
  }

  sheet.onpointerdown = (down) => down.button || draw(down, sheet, size(), (box) => (box ? add(box) : choose(null)));
  addEventListener("keydown", (event) => {
    if (!form || event.target.matches("input, select")) return;
    const box = form.chosen && (boxesOf(form.chosen)[form.part] ?? boxesOf(form.chosen)[0]);
    if (isUndo(event)) undo();
    else if (event.key === "Insert") add(box ? moved(box, WHOLE, [0, box[3]], size()) : firstBox(size()));
    else if (box && ["Delete", "Backspace"].includes(event.key)) remove();
    else if (box && STEPS[event.key]) nudge(box, event.shiftKey ? CORNER : WHOLE, STEPS[event.key]);
    else return;
    event.preventDefault();
  }, { signal });
  render();
}
