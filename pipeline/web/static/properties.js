// The panel in which one field's name, type and rules are set. Keys that it does not show are kept as they are.

import { el } from "./dom.js";

const whole = (text) => (/^\d+$/.test(text) ? Number(text) : text); // anything else gets the server's message
const range = (text) => (/\d\D+\d/.test(text) ? text.match(/\d+/g).map(Number) : whole(text));
// Each key with its label, a hint, and how typed text becomes its value.
const RULES = [
  ["cells", "Cells", "of a comb", whole],
  ["order", "Order", "dmy, mdy or ymd", String],
  ["length", "Length", "5, or 2-5", range],
  ["min", "Least", "", String],
  ["max", "Most", "", String],
  ["pattern", "Pattern", "regular expression", String],
];

/** A field's boxes: its own, or one for each option of a choice. Changing them changes the field. */
export const boxesOf = (field) => field.options?.map(([, box]) => box) ?? [field.box];

function enclosing(boxes) {
  const start = [0, 1].map((axis) => Math.min(...boxes.map((box) => box[axis])));
  return [...start, ...start.map((at, axis) => Math.max(...boxes.map((box) => box[axis] + box[axis + 2])) - at)];
}

/** Renames the options. If their number changes, they share out the field's box along its longer side. */
function setOptions(field, labels) {
  const old = boxesOf(field);
  const box = enclosing(old);
  const axis = box[2] >= box[3] ? 0 : 1;
  const edge = (index) => box[axis] + Math.round((index * box[axis + 2]) / labels.length);
  const part = (index) => box.with(axis, edge(index)).with(axis + 2, edge(index + 1) - edge(index));
  delete field.box;
  delete field.options;
  if (!labels.length) field.box = box;
  else field.options = labels.map((label, index) => [label, labels.length === old.length ? old[index] : part(index)]);
}

function setType(field, type, onlyFor) {
  field.type = type;
  setOptions(field, onlyFor.options.includes(type) ? ["yes", "no"] : []);
  for (const [key, types] of Object.entries(onlyFor)) if (!types.includes(type)) delete field[key];
}

/** `edit` takes a function that changes the field. */
export function properties(field, { types, only_for: onlyFor }, edit) {
  const row = (label, control, apply) =>
    el("label", {}, label, Object.assign(control, { name: label, onchange: () => edit(() => apply(control)) }));
  const set = (key, value) => (value === "" || value === false ? delete field[key] : (field[key] = value));
  const tick = (key, label) =>
    row(label, el("input", { type: "checkbox", checked: field[key] }), (box) => set(key, box.checked));
  const labels = (text) => [...new Set(text.split(";").map((label) => label.trim()).filter(Boolean))];
  return [
    row("Name", el("input", { value: field.name }), ({ value }) => (field.name = value.trim())),
    row("Type", el("select", {}, types.map((type) => el("option", { selected: type === field.type }, type))),
      ({ value }) => setType(field, value, onlyFor)),
    onlyFor.options.includes(field.type) && [
      row("Options", el("input", { value: field.options?.map(([label]) => label).join("; ") ?? "", placeholder: "yes; no" }),
        ({ value }) => setOptions(field, labels(value))),
      tick("multiple", "Several"),
    ],
    RULES.filter(([key]) => onlyFor[key].includes(field.type) && !field.options).map(([key, label, placeholder, parse]) =>
      row(label, el("input", { value: [field[key] ?? ""].flat().join("-"), placeholder }),
        ({ value }) => set(key, parse(value.trim())))),
    tick("required", "Required"),
  ];
}
