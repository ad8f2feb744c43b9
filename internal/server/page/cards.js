// The card of each input: its controls, and the picture of what it does. Names and labels enter only as text.

import {drawCurve} from "./chart.js";
import {unseen} from "./inputs.js";
import {clamp} from "./numbers.js";

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const fromTemplate = id => document.getElementById(id).content.firstElementChild.cloneNode(true);

// typingPause is how long a field waits for the next key, in milliseconds.
const typingPause = 500;

// whenTyped calls back at once when a field is left or Enter is pressed, and otherwise after a pause.
export function whenTyped(field, take) {
  let timer;
  const now = () => {
    clearTimeout(timer);
    take();
  };
  const soon = () => {
    clearTimeout(timer);
    timer = setTimeout(take, typingPause);
  };
  field.oninput = soon;
  field.onchange = field.type === "text" ? now : soon;
  // A date field that is half filled in sends no event of its own.
  field.onblur = now;
  field.onkeydown = event => {
    if (event.key === "Enter") now();
  };
}

// isSwipe reports whether a finger has clearly gone sideways since it came down. Until then it may be there to scroll.
function isSwipe(start, event) {
  const sideways = Math.abs(event.screenX - start.screenX), upright = Math.abs(event.screenY - start.screenY);
  return sideways > 12 && sideways > 2 * upright;
}

class Card {
  // drawn is {curves, hasFailed, position, estimate, target, turn} once the server has answered.
  drawn = null;

  // changed is called whenever the user moves the input.
  constructor(input, changed, template) {
    Object.assign(this, {input, changed, root: fromTemplate(template)});
    this.field = this.part(".field");
    this.part(".name").textContent = input.name;
    this.part(".unit").textContent = input.unit ?? "";
    this.part(".message").id = `message-${Card.count++}`;
    this.field.setAttribute("aria-describedby", this.part(".message").id);
  }

  static count = 0;

  part(selector) { return this.root.querySelector(selector); }

  move(position) {
    if (position === this.input.position && !this.input.mistake) return;
    this.input.move(position);
    this.show();
    this.changed();
  }

  showShare(share) {
    const percent = share < 0.005 ? "under 1" : Math.round(100 * share);
    if (share !== this.share) this.part(".share").textContent = share ? `${percent}% of the effect` : "";
    this.share = share;
  }

  showMessage() {
    this.part(".message").textContent = this.input.mistake || this.input.warning();
    this.field.ariaInvalid = Boolean(this.input.mistake);
  }
}

// A RangeCard is for a number or a time.
class RangeCard extends Card {
  constructor(input, changed) {
    super(input, changed, "range-card");
    Object.assign(this.field, input.field);
    this.slider = Object.assign(this.part("[type=range]"), {ariaLabel: input.name, hidden: input.min === input.max});
    this.connectSlider();
    whenTyped(this.field, () => this.takeTyped());
  }

  // connectSlider holds back what a finger does until it swipes or lifts, as a browser moves the thumb at first touch.
  connectSlider() {
    const {input, slider} = this;
    let finger = null;
    const follow = () => {
      finger = null;
      this.move(input.snap(input.scale.at(slider.valueAsNumber, input.range())));
    };
    slider.onpointerdown = event => { finger = event.pointerType === "touch" ? event : null; };
    slider.onpointermove = event => { if (finger && isSwipe(finger, event)) follow(); };
    slider.onpointerup = () => { if (finger) follow(); };
    slider.oninput = () => { if (!finger) follow(); };
    slider.onpointercancel = () => this.showSlider();
    slider.addEventListener("touchend", () => {
      finger = null;
      this.showSlider();
    });
    slider.onkeydown = event => this.press(event);
  }

  takeTyped() {
    if (this.field.value === this.input.text()) return;
    const before = [this.input.position, this.input.mistake];
    this.input.take(this.field.value);
    this.showSlider();
    this.showMessage();
    if (this.input.position !== before[0] || this.input.mistake !== before[1]) this.changed();
  }

  // press moves by the input's own grain, such as one day, where a plain slider would move by a hundredth.
  press(event) {
    const {input} = this, grain = input.grain(input.position);
    const page = sign => input.scale.at(this.slider.valueAsNumber + sign / 10, input.range()) + sign * grain / 2;
    const [more, less] = [input.position + grain, input.position - grain];
    const goal = {
      ArrowRight: more, ArrowUp: more, ArrowLeft: less, ArrowDown: less, PageUp: page(1), PageDown: page(-1),
    };
    const end = {Home: input.min, End: input.max}[event.key];
    if (event.altKey || event.metaKey || (end === undefined && !(event.key in goal))) return;
    event.preventDefault();
    this.move(end ?? input.snap(goal[event.key]));
  }

  show() {
    this.field.value = this.input.text();
    this.showSlider();
    this.showMessage();
  }

  showSlider() {
    this.slider.value = this.input.scale.share(this.input.position, this.input.range());
    this.slider.ariaValueText = this.input.spoken(this.input.position);
  }

  // prepare makes room for the curves. All cards do so before any is measured, so the page is laid out once.
  prepare() {
    const charts = this.part(".charts"), {curves} = this.drawn;
    while (charts.children.length > curves.length) charts.lastChild.remove();
    while (charts.children.length < curves.length) charts.append(this.newChart());
    charts.dataset.absent = this.drawn.hasFailed
      ? "No curve: the model has no value over part of this range."
      : "No curve: the data show nothing of what it does to this target.";
    curves.forEach((curve, i) => {
      const whole = curve.averaged ? "The trend. Faster swings are inside the band." : "";
      const averaged = curve.averaged ? ", averaged" : "";
      const cycle = curve.period ? `${this.input.cycleName(curve.period)}${averaged}, on its own scale` : "";
      charts.children[i].querySelector("figcaption").textContent = cycle || whole;
    });
  }

  measure() { this.sizes = [...this.root.querySelectorAll("figure > svg")].map(svg => svg.getBoundingClientRect()); }

  draw(heights) {
    this.root.querySelectorAll("figure > svg").forEach((svg, i) => {
      svg.ariaLabel = `${heights.name} against ${this.input.name}`;
      const content = {...this.drawn, input: this.input, curve: this.drawn.curves[i]};
      // A cycle has a range of its own, since a long trend would flatten it.
      const span = content.curve.period ? heights.target.span([content.curve], content.estimate) : heights.span;
      svg.frame = drawCurve(svg, this.sizes[i], content, {...heights, span});
      if (i === 0) this.root.style.setProperty("--plot-left", `${svg.frame.left}px`);
    });
  }

  // newChart lets a pointer set the input.
  newChart() {
    const figure = fromTemplate("chart"), svg = figure.querySelector("svg");
    let start, frame, following;
    const follow = event => frame && this.move(this.input.snap(frame.valueAt(event.clientX)));
    svg.onpointerdown = event => {
      // The frame is kept for the drag, as the span may change under it.
      [start, frame, following] = [event, svg.frame, event.pointerType !== "touch"];
      svg.setPointerCapture(event.pointerId);
    };
    svg.onpointermove = event => {
      if (!svg.hasPointerCapture(event.pointerId)) return;
      following ||= isSwipe(start, event);
      if (following) follow(event);
    };
    svg.onclick = follow;
    return figure;
  }
}

// A LevelCard is for a category. Each level has a row, with its whole name, its interval and its value.
class LevelCard extends Card {
  constructor(input, changed) {
    super(input, changed, "level-card");
    this.field.append(...input.levels.map((level, position) => new Option(level, position)));
    this.field.onchange = () => this.move(Number(this.field.value));
  }

  show() {
    this.field.querySelector(`[value="${unseen}"]`)?.remove();
    if (this.input.position === unseen) this.field.append(new Option(this.input.text(), unseen));
    this.field.value = this.input.position;
    this.showMessage();
  }

  prepare() {
    const list = this.part(".levels"), levels = this.drawn.curves[0]?.labels ?? [];
    while (list.children.length > levels.length) list.lastChild.remove();
    while (list.children.length < levels.length) list.append(fromTemplate("level-row"));
    const all = this.input.levels.length;
    const count = levels.length < all ? `The most common of ${all} levels. The menu has all.` : `${all} levels`;
    this.part(".count").textContent = all > 6 && levels.length > 0 ? count : "";
  }

  measure() {}

  draw(heights) {
    const {curves: [curve], position} = this.drawn, list = this.part(".levels");
    const percent = value => `${100 * clamp(heights.scale.share(value, heights.span), 0, 1)}%`;
    curve?.labels.forEach((label, i) => {
      const row = list.children[i], level = this.input.levels.indexOf(label);
      Object.assign(row, {ariaPressed: level === position, onclick: () => this.move(level)});
      row.querySelector("span").textContent = label;
      row.querySelector("b").textContent = heights.write(curve.mean[i]);
      for (const key of ["lower", "mean", "upper"]) row.style.setProperty(`--${key}`, percent(curve[key][i]));
    });
    if (this.scrolledTo !== position) this.reveal(list, list.querySelector("[aria-pressed=true]"));
    this.scrolledTo = position;
  }

  // reveal scrolls the list, and not the page, to a row that is out of sight.
  reveal(list, row) {
    if (!row) return;
    list.scrollTop = clamp(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight, row.offsetTop);
  }
}

export function newCard(input, changed) {
  const card = input.levels ? new LevelCard(input, changed) : new RangeCard(input, changed);
  card.show();
  return card;
}
