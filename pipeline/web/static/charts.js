// The dashboard's charts, as SVG.

const [WIDTH, HEIGHT, LEFT, BOTTOM, EDGE] = [600, 190, 48, 24, 10];

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(2));
  return element;
}

const x = (share) => LEFT + share * (WIDTH - LEFT - EDGE);
const y = (share) => HEIGHT - BOTTOM - share * (HEIGHT - BOTTOM - EDGE);

/** A round number, whose half is round too, that is at least `most`. */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(most));
  return unit * [1, 2, 4, 6, 8, 10].find((step) => step * unit >= most);
}

function frame(title, top, spell, [first, last], marks) {
  const rules = [0, 0.5, 1].map((share) => [
    svg("line", { x1: x(0), x2: x(1), y1: y(share), y2: y(share) }),
    svg("text", { x: LEFT - 6, y: y(share) + 4, "text-anchor": "end" }, spell(share * top)),
  ]);
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, class: "chart", role: "img", "aria-label": title }, rules, marks,
    svg("text", { x: x(0), y: HEIGHT - 5 }, first), svg("text", { x: x(1), y: HEIGHT - 5, "text-anchor": "end" }, last));
}

/** One bar for each pair of label and count. */
export function bars(title, pairs) {
  const top = ceiling(Math.max(2, ...pairs.map(([, value]) => value)));
  const marks = pairs.map(([label, value], index) => {
    const [left, right] = [x(index / pairs.length), x((index + 0.85) / pairs.length)];
    return svg("rect", { x: left, width: right - left, y: y(value / top), height: y(0) - y(value / top) },
      svg("title", {}, `${label}: ${value}`));
  });
  return frame(title, top, String, [pairs[0][0], "now"], marks);
}

/** A line for each named series of shares, over the fields seen so far. */
export function curves(title, seen, series) {
  const top = ceiling(Math.max(0.02, ...Object.values(series).flat()));
  const marks = Object.entries(series).map(([name, shares]) => {
    const points = shares.map((share, index) => [x(seen[index] / seen.at(-1)), y(share / top)]);
    return svg("g", { class: name }, svg("polyline", { points: points.join(" ") }),
      points.map(([cx, cy]) => svg("circle", { cx, cy, r: 3 })));
  });
  return frame(title, top, (share) => `${Math.round(100 * share)}%`, ["first field", `field ${seen.at(-1)}`], marks);
}
