// The card that draws one target against another, as each of the inputs that matter most is moved.

import {element, fromTemplate} from "./cards.js";
import {Frame, add} from "./chart.js";

export class TradeOff {
  root = fromTemplate("trade-off");
  menu = this.root.querySelector("select");

  // offer lists the targets that the charted one can be drawn against, and keeps the choice if it still can be.
  offer(targets, charted) {
    const chosen = this.menu.value, others = targets.filter(target => target !== charted);
    this.menu.replaceChildren(...others.map(({name}) => new Option(name, name, false, name === chosen)));
    this.root.querySelector(".name").textContent = `Trade-off: ${charted.name} against`;
  }

  // draw takes paths of {input, x, y}, and for each side {target, estimate}.
  draw(paths, across, up) {
    const svg = this.root.querySelector("svg");
    const axis = ({target, estimate}, key) => {
      const reached = paths.map(path => ({lower: path[key], upper: path[key]}));
      const span = target.span(reached, estimate);
      return {scale: target.scale, span, ticks: width => target.scale.ticks(span, Math.min(width / 50, 8))};
    };
    svg.ariaLabel = `${up.target.name} against ${across.target.name}`;
    const frame = new Frame(svg, svg.getBoundingClientRect(), axis(across, "x"), axis(up, "y"));
    paths.forEach(({x, y}, i) => {
      add(frame.plot, "polyline", {class: `curve series${i}`, points: frame.trace(x, y).join(" ")});
      add(frame.plot, "circle", {class: `step series${i}`, cx: frame.x(x.at(-1)), cy: frame.y(y.at(-1)), r: 3.5});
    });
    frame.mark(across.estimate.mean, up.estimate.mean);
    const keys = paths.map(({input}, i) => element("span", {className: `series${i}`, textContent: input}));
    this.root.querySelector(".legend").replaceChildren(...keys);
  }
}
