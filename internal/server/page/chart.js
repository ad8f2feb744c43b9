// Draws a curve and its band into an SVG element.

import {clamp} from "./numbers.js";

const letterWidth = 6.6; // of a label, in pixels
const margin = {right: 8, top: 8, bottom: 22};

export function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  parent.append(element);
  return element;
}

// A Frame is an empty chart with its axes. An axis is {scale, span}, and ticks(width) labels the one along the foot.
export class Frame {
  constructor(svg, {width, height}, across, up) {
    const upTicks = up.scale.ticks(up.span, height / 26);
    const left = 10 + letterWidth * Math.max(3, ...upTicks.map(([, label]) => label.length));
    Object.assign(this, {svg, across, up, left, right: width - margin.right, bottom: height - margin.bottom});
    svg.replaceChildren();
    for (const [value, label] of upTicks) {
      add(svg, "line", {class: "grid", x1: left, x2: this.right, y1: this.y(value), y2: this.y(value)});
      add(svg, "text", {x: left - 7, y: this.y(value) + 4, "text-anchor": "end"}, label);
    }
    let free = 0;
    for (const [value, label] of across.ticks(Math.max(this.right - left, 100))) {
      const half = letterWidth * label.length / 2, x = Math.min(this.x(value), width - half);
      if (x - half < free) continue;
      add(svg, "text", {x, y: height - 6, "text-anchor": "middle"}, label);
      free = x + half + 4;
    }
    // What is drawn in this inner picture is cut off at the axes.
    const box = {x: left, y: margin.top, width: Math.max(this.right - left, 1), height: this.bottom - margin.top};
    this.plot = add(svg, "svg", {...box, viewBox: Object.values(box).join(" ")});
  }

  x(value) { return this.left + (this.right - this.left) * Frame.share(this.across, value); }
  y(value) { return this.bottom - (this.bottom - margin.top) * Frame.share(this.up, value); }
  static share({scale, span}, value) { return clamp(scale.share(value, span), -9, 9); }

  trace(xs, ys) { return xs.map((x, i) => `${this.x(x).toFixed(1)},${this.y(ys[i]).toFixed(1)}`); }

  mark(x, y) {
    add(this.svg, "circle", {class: "mark", cx: clamp(this.x(x), this.left, this.right), cy: this.y(y), r: 5.5});
  }

  // valueAt returns the value along the foot that a pointer is over.
  valueAt(clientX) {
    const share = (clientX - this.svg.getBoundingClientRect().left - this.left) / (this.right - this.left);
    return this.across.scale.at(clamp(share, 0, 1), this.across.span);
  }
}

// drawCurve draws one of an input's curves, with the estimate at the input's position.
export function drawCurve(svg, size, {input, curve, position, estimate}, heights) {
  const ends = curve.period ? [curve.at[0], curve.at.at(-1)] : input.range();
  const shown = input.scale.log && position + input.scale.shift <= 0 ? ends : [...ends, position];
  const span = [Math.min(...shown), Math.max(...shown)];
  const ticks = width => input.ticks(span, width, curve.period);
  const frame = new Frame(svg, size, {scale: input.scale, span, ticks}, heights), {plot} = frame;
  if (span[0] < input.min) markEnd(frame, frame.left, frame.x(input.min), true);
  if (span[1] > input.max) markEnd(frame, frame.x(input.max), frame.right, false);
  const outline = [...frame.trace(curve.at, curve.upper), ...frame.trace(curve.at, curve.lower).reverse()];
  add(plot, "polygon", {class: "band", points: outline.join(" ")});
  const thin = curve.at.length > 130 && !curve.averaged ? " thin" : "";
  add(plot, "polyline", {class: `curve${thin}`, points: frame.trace(curve.at, curve.mean).join(" ")});
  if (curve.stepped && curve.at.length <= 31) {
    for (const [i, at] of curve.at.entries()) {
      add(plot, "circle", {class: "step", cx: frame.x(at), cy: frame.y(curve.mean[i]), r: 3});
    }
  }
  if (heights.limit !== null) {
    const y = frame.y(heights.limit);
    add(plot, "line", {class: "limit", x1: frame.left, x2: frame.right, y1: y, y2: y});
  }
  const x = frame.x(position);
  add(plot, "line", {class: "guide", x1: x, x2: x, y1: frame.y(estimate.mean), y2: frame.bottom});
  frame.mark(position, estimate.mean);
  return frame;
}

// markEnd tints the stretch that has no data, and draws the line where they end.
function markEnd(frame, from, to, isBefore) {
  const edge = isBefore ? to : from, onLeft = edge > (frame.left + frame.right) / 2;
  add(frame.plot, "rect", {class: "beyond", x: from, width: Math.max(to - from, 0), y: 0, height: frame.bottom});
  add(frame.svg, "line", {class: "end", x1: edge, x2: edge, y1: margin.top, y2: frame.bottom});
  const place = {x: edge + (onLeft ? -5 : 5), y: margin.top + 11, "text-anchor": onLeft ? "end" : "start"};
  add(frame.svg, "text", {class: "end", ...place}, isBefore ? "data start" : "data end");
}
