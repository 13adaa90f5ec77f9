// Builds elements. Strings only ever become text nodes, so no name or value can turn into markup.

export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  fill(element, ...children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}

/** Lays an element on its parent's picture, at a box given in shares of that picture. */
export function place(element, box) {
  const [left, top, width, height] = box.map((share) => `${100 * share}%`);
  Object.assign(element.style, { left, top, width, height });
  return element;
}

let fading;

/** Shows a line at the foot of the window. Trouble, and work in progress, stay until the next. */
export function say(message, trouble = false) {
  Object.assign(document.getElementById("notice"), { textContent: message, className: trouble ? "trouble" : "" });
  clearTimeout(fading);
  if (!trouble && message.endsWith(".")) fading = setTimeout(() => say(""), 8000);
}

/** The row of hints at the foot of a view, from pairs of key and meaning. */
export function keys(...pairs) {
  return el("p", { className: "keys" }, pairs.map(([key, job]) => el("span", {}, el("kbd", {}, key), ` ${job}`)));
}

export function link(view, parameters) {
  return `#${view}?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const isUndo = (event) => (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === "z";
