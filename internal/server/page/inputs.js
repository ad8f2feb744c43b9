// The three kinds of input. Each has a position, which is a number: the value
// itself, the milliseconds since 1970, or the index of a level.

import {multiples, numberTicks, roundStep} from "./chart.js";

const minute = 60e3, hour = 60 * minute, day = 24 * hour;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

class NumberInput {
  constructor({name, min, max, center}, step = roundStep((max - min || 1) / 1000)) {
    Object.assign(this, {name, min, max, step});
    this.start = this.position = this.snap(center);
    this.field = element("input", {type: "number", step: "any"});
    this.slider = element("input", {type: "range", min, max, step: "any", ariaLabel: name});
  }

  // snap returns the nearest round position within the training range.
  snap(position) {
    return clamp(Number((Math.round(position / this.step) * this.step).toPrecision(15)), this.min, this.max);
  }

  // span is what the chart covers. A typed position may lie outside the training range.
  span() { return [Math.min(this.min, this.position), Math.max(this.max, this.position)]; }

  sweep(count) {
    const [low, high] = this.span();
    const even = Array.from({length: count}, (_, i) => low + (high - low) * i / (count - 1));
    return [...even, this.position].sort((a, b) => a - b);
  }

  cell(position) { return position; }
  typed() { return this.field.valueAsNumber; }
  show() { this.field.valueAsNumber = this.position; }
  ticks(span, width) { return span[0] < span[1] ? numberTicks(...span, Math.min(width / 36, 10)) : []; }
}

class TimeInput extends NumberInput {
  constructor(info) {
    const [min, max, center] = [info.min, info.max, info.center].map(Date.parse);
    const wholeDays = min % day === 0 && max % day === 0 && max - min > 30 * day;
    super({name: info.name, min, max, center}, wholeDays ? day : max - min > hour ? minute : 1000);
    Object.assign(this.field, {type: wholeDays ? "date" : "datetime-local", step: this.step < minute ? 1 : "any", title: "UTC"});
  }

  cell(position) { return new Date(position).toISOString(); }

  ticks([low, high], width) {
    const gap = (high - low) / Math.min(width / 58, 10);
    const label = options => time => [time, new Date(time).toLocaleString("en-GB", {timeZone: "UTC", ...options})];
    const step = [1000, 10e3, minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, day, 2 * day, 7 * day, 14 * day].find(s => s >= gap);
    if (step) {
      const format = step >= day ? {day: "numeric", month: "short"} : {timeStyle: step < minute ? "medium" : "short"};
      return multiples(step, low, high).map(label(format));
    }
    const months = [1, 2, 3, 6].find(m => m * 31 * day >= gap) ?? 12 * Math.max(1, roundStep(gap / 365 / day));
    const monthOf = time => new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth();
    const starts = multiples(months, monthOf(low - 1) + 1, monthOf(high)).map(month => new Date(0).setUTCFullYear(0, month));
    return starts.map(label(months < 12 ? {month: "short", year: "numeric"} : {year: "numeric"}));
  }
}

// A chart shows the group of so many levels that holds the chosen one.
const levelsShown = 12;

class CategoryInput {
  constructor({name, levels}) {
    Object.assign(this, {name, levels, start: 0, position: 0, field: element("select")});
    this.field.append(...levels.map(level => new Option(level)));
  }

  sweep() {
    const first = this.position - this.position % levelsShown;
    return Array.from({length: Math.min(levelsShown, this.levels.length - first)}, (_, i) => first + i);
  }

  span() { return [this.sweep()[0] - 0.5, this.sweep().at(-1) + 0.5]; }
  snap(position) { return clamp(Math.round(position), this.sweep()[0], this.sweep().at(-1)); }
  cell(position) { return this.levels[position]; }
  typed() { return this.field.selectedIndex; }
  show() { this.field.selectedIndex = this.position; }

  ticks([low, high], width) {
    const room = Math.max(2, Math.floor(width / (high - low) / 7.2));
    const shorten = label => label.length > room ? label.slice(0, room - 1) + "…" : label;
    return multiples(1, low, high).map(i => [i, shorten(this.levels[i])]);
  }
}

// newInput takes an element of /model's inputs.
export function newInput(info) {
  return new {number: NumberInput, time: TimeInput, category: CategoryInput}[info.kind](info);
}
