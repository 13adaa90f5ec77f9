// One field: its crop, a line to type in, the other readings, its record, and its place on the page.

import { pictureAddress } from "./api.js";
import { el, fill, percent, place } from "./dom.js";

const LOOKS = { review: "in doubt", accepted: "accepted", empty: "empty", verified: "verified" };

export class Card {
  /** `submit` gets the text when Enter is pressed. */
  constructor(submit) {
    this.input = el("input", { className: "answer", ariaLabel: "Value", autocomplete: "off", spellcheck: false });
    this.input.onkeydown = (event) => this.press(event, submit);
    this.input.oninput = () => this.markChoice();
    [this.head, this.crop, this.list, this.record] = [el("div"), el("div"), el("ol"), el("p")];
    [this.crop.className, this.list.className, this.record.className] = ["crop", "readings", "record"];
    [this.picture, this.spot] = [el("img", { alt: "The page" }), el("div", { className: "spot" })];
    this.page = el("aside", {}, el("div", { className: "picture" }, this.picture, this.spot));
    const work = el("div", { className: "panel" }, this.head, this.crop, this.input, this.list, this.record);
    this.element = el("div", { className: "card" }, work, this.page);
  }

  show(item) {
    this.item = item;
    this.element.dataset.field = item.field;
    const audit = item.audit && item.status === "accepted";
    const { source, page, number } = item.page;
    fill(
      this.head,
      el("h1", {}, el("bdi", {}, item.name), el("small", {}, item.type),
        el("span", { className: `badge ${item.status}` }, audit ? "random audit" : LOOKS[item.status])),
      el("p", { className: "where" }, el("bdi", {}, item.writer ?? "unknown writer"), " · ", el("bdi", {}, source),
        page > 1 && ` · page ${page}`),
    );
    const inside = item.place && place(el("div", { className: "inside" }), item.inside);
    const crop = el("img", { src: item.crop, alt: "The writing", decoding: "sync" });
    fill(this.crop, el("div", { className: "picture" }, crop, inside));
    this.crop.style.setProperty("--aspect", item.aspect);
    this.listReadings(item);
    fill(this.record, item.reason && el("span", { className: "reason" }, item.reason), history(item));
    this.page.hidden = !item.place;
    if (item.place) {
      const address = pictureAddress(`pages/${number}`);
      if (this.picture.getAttribute("src") !== address) this.picture.src = address;
      place(this.spot, item.place);
    }
    this.choose(0);
  }

  listReadings(item) {
    const readings = new Map([[item.value, item.confidence], ...item.alternatives.filter(([v]) => v !== item.value)]);
    for (const option of item.type === "checkbox" ? [true, false] : item.options) {
      if (!readings.has(option)) readings.set(option, null);
    }
    this.choices = [...readings.keys()].map(spelt);
    fill(this.list, [...readings.values()].map((chance, index) => {
      const text = this.choices[index];
      const shown = index && !item.options.length && item.type !== "checkbox" ? differences(text, this.choices[0]) : text;
      return el("li", { onclick: () => this.choose(index) },
        el("span", {}, text ? shown : el("i", {}, "empty")), chance !== null && el("small", {}, sureness(chance)));
    }));
  }

  get edited() {
    return this.input.value !== this.choices[0];
  }

  /** Puts a reading in the line, selected, so that typing replaces it. */
  choose(index) {
    this.input.value = this.choices.at(index % this.choices.length);
    this.input.focus();
    this.input.select();
    this.markChoice();
  }

  markChoice() {
    [...this.list.children].forEach((row, index) => row.classList.toggle("on", this.choices[index] === this.input.value));
  }

  press(event, submit) {
    if (event.isComposing) return;
    const at = this.choices.indexOf(this.input.value);
    if (event.key === "ArrowDown" || (event.key === " " && this.item.type === "checkbox")) this.choose(at + 1);
    else if (event.key === "ArrowUp") this.choose(Math.max(at, 0) - 1);
    else if (event.key !== "Enter") return;
    else if (!event.repeat) submit(this.input.value); // a key held down must not confirm fields unseen
    event.preventDefault();
  }
}

const sureness = (chance) => (chance < 0.001 ? "< 0.1%" : chance > 0.999 && chance < 1 ? "> 99.9%" : percent(chance));
export const spelt = (value) => (value === true ? "yes" : value === false ? "no" : value);

/** The text, with the stretch in which it differs from `other` marked. */
function differences(text, other) {
  const [own, others] = [[...text], [...other]];
  const shorter = Math.min(own.length, others.length);
  let [start, end] = [0, 0];
  while (start < shorter && own[start] === others[start]) start++;
  while (start + end < shorter && own.at(-1 - end) === others.at(-1 - end)) end++;
  const part = (from, to) => own.slice(from, to).join("");
  return [part(0, start), el("mark", {}, part(start, own.length - end)), part(own.length - end)];
}

function history(item) {
  if (!item.history.length) return null;
  const steps = item.history.map((change) => ` → ${change.author}: “${spelt(change.value)}”`);
  return el("span", {}, `First read as “${spelt(item.first_value)}”`, steps);
}
