// Draws one input's curve and band into an SVG element.

const margin = {left: 44, right: 8, top: 8, bottom: 22};

// roundStep returns the least of 1, 2 or 5 times a power of ten that is at least size.
export function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find(factor => factor * power >= size * (1 - 1e-9));
}

// multiples lists those of step from low to high.
export function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  const count = Math.min(Math.floor(high / step) - first + 1, 50);
  return Array.from({length: count}, (_, i) => (first + i) * step);
}

// figure writes a number down to the digit of step.
export function figure(value, step) {
  const place = Math.floor(Math.log10(step) + 1e-9);
  if (Math.abs(value) < 10 ** place / 2) return "0";
  if (Math.abs(value) < 1e7 && place > -7) return value.toFixed(Math.max(0, -place));
  const digits = Math.floor(Math.log10(Math.abs(value))) - place;
  return value.toExponential(Math.min(Math.max(digits, 0), 15)).replace("+", "");
}

const compact = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 6});

// numberTicks returns at most about count ticks, as [value, label].
export function numberTicks(low, high, count) {
  const step = roundStep((high - low) / count);
  return multiples(step, low, high).map(v => [v, step >= 1000 && Math.abs(v) < 1e15 ? compact.format(v + 0) : figure(v, step)]);
}

function add(svg, tag, attributes, text = "") {
  const element = document.createElementNS(svg.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  svg.append(element);
  return element;
}

const scale = (low, high, from, to) => value => from + (value - low) / (high - low || 1) * (to - from);

// positionAt returns the position along an input that a pointer is over.
export function positionAt(svg, [low, high], clientX) {
  const box = svg.getBoundingClientRect();
  return scale(box.left + margin.left, box.right - margin.right, low, high)(clientX);
}

// draw takes points of {at, mean, lower, upper}. All charts share the range of heights, so that slopes compare.
export function draw(svg, {input, span, points, current}, heights) {
  const {width, height} = svg.getBoundingClientRect();
  const right = width - margin.right, bottom = height - margin.bottom;
  const x = scale(...span, margin.left, right), y = scale(...heights, bottom, margin.top);
  svg.replaceChildren();
  for (const [value, label] of numberTicks(...heights, 8)) {
    add(svg, "line", {class: "grid", x1: margin.left, x2: right, y1: y(value), y2: y(value)});
    add(svg, "text", {x: margin.left - 7, y: y(value) + 4, "text-anchor": "end"}, label);
  }
  for (const [value, label] of input.ticks(span, right - margin.left)) {
    const text = add(svg, "text", {y: height - 6, "text-anchor": "middle"}, label);
    text.setAttribute("x", Math.min(x(value), width - text.getComputedTextLength() / 2));
  }
  if (input.levels) {
    const half = Math.min(26, (x(1) - x(0)) * 0.32);
    for (const p of points) {
      add(svg, "rect", {class: "band", x: x(p.at) - half, width: 2 * half, y: y(p.upper), height: y(p.lower) - y(p.upper), rx: 3});
      add(svg, "line", {class: "curve", x1: x(p.at) - half, x2: x(p.at) + half, y1: y(p.mean), y2: y(p.mean)});
    }
  } else {
    const trace = key => points.map(p => `${x(p.at).toFixed(1)},${y(p[key]).toFixed(1)}`);
    add(svg, "polygon", {class: "band", points: [...trace("upper"), ...trace("lower").reverse()].join(" ")});
    add(svg, "polyline", {class: "curve", points: trace("mean").join(" ")});
  }
  add(svg, "line", {class: "guide", x1: x(current.at), x2: x(current.at), y1: y(current.mean), y2: bottom});
  add(svg, "circle", {class: "mark", cx: x(current.at), cy: y(current.mean), r: 5.5});
}
