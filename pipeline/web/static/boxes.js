// The boxes on a blank: drawing, moving and resizing them. A box is [x, y, width, height] in the blank's pixels.

import { el, place } from "./dom.js";

const SMALLEST = 6; // pixels on a side
const SLACK = 3; // screen pixels that a click may wander
// Which of the left, top, right and bottom edges follow the pointer.
const GRIPS = {
  n: [0, 1, 0, 0], e: [0, 0, 1, 0], s: [0, 0, 0, 1], w: [1, 0, 0, 0],
  nw: [1, 1, 0, 0], ne: [0, 1, 1, 0], se: [0, 0, 1, 1], sw: [1, 0, 0, 1],
};
export const WHOLE = [1, 1, 1, 1];
export const CORNER = GRIPS.se;

const within = (value, least, most) => Math.min(Math.max(value, least), most);

/** The box with some edges moved, kept on the page and never inside out. */
export function moved(box, edges, step, size) {
  const [[x, width], [y, height]] = [0, 1].map((axis) => {
    const [start, stop, by] = [box[axis], box[axis] + box[axis + 2], Math.round(step[axis])];
    if (edges[axis] && edges[axis + 2]) return [within(start + by, 0, size[axis] - stop + start), stop - start];
    const from = edges[axis] ? within(start + by, 0, stop - SMALLEST) : start;
    return [from, (edges[axis + 2] ? within(stop + by, start + SMALLEST, size[axis]) : stop) - from];
  });
  return [x, y, width, height];
}

export const lay = (element, box, size) => place(element, box.map((side, index) => side / size[index % 2]));

/** Calls `move` with the step so far, in the blank's pixels, until the button is let go. */
function follow(down, sheet, size, move, end) {
  const zoom = size[0] / sheet.clientWidth;
  const stop = new AbortController();
  let dragged = false;
  down.preventDefault();
  down.stopPropagation();
  addEventListener("pointermove", (event) => {
    const step = [event.pageX - down.pageX, event.pageY - down.pageY];
    dragged ||= Math.hypot(...step) > SLACK;
    if (dragged) move(step.map((pixels) => pixels * zoom));
  }, { signal: stop.signal });
  addEventListener("pointerup", () => {
    stop.abort();
    end(dragged);
  }, { signal: stop.signal });
}

/** An element for the box. `done` gets the box as it was dropped, or null after a mere click. */
export function draggable(box, sheet, size, done) {
  const element = lay(el("div", { className: "box" }), box, size);
  const grab = (edges) => (down) => {
    let now = box;
    if (down.button) return;
    follow(down, sheet, size, (step) => lay(element, (now = moved(box, edges, step, size)), size),
      (dragged) => done(dragged ? now : null));
  };
  element.onpointerdown = grab(WHOLE);
  element.append(...Object.entries(GRIPS).map(([side, edges]) => el("i", { className: side, onpointerdown: grab(edges) })));
  return element;
}

/** Lets the pointer draw a new box from where it went down. `done` gets the box, or null if there is none. */
export function draw(down, sheet, size, done) {
  const bounds = sheet.getBoundingClientRect();
  const start = [down.clientX - bounds.left, down.clientY - bounds.top]
    .map((at) => Math.round((at * size[0]) / bounds.width));
  const outline = el("div", { className: "box on" });
  let box = [0, 0, 0, 0];
  follow(down, sheet, size, (step) => {
    const end = start.map((at, axis) => within(Math.round(at + step[axis]), 0, size[axis]));
    box = [...start.map((at, axis) => Math.min(at, end[axis])), ...start.map((at, axis) => Math.abs(at - end[axis]))];
    sheet.append(lay(outline, box, size));
  }, () => done(Math.min(box[2], box[3]) >= SMALLEST ? box : null));
}
