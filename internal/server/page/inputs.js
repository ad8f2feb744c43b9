// The kinds of input. Each has a position, which is the model's coordinate: the number itself, the days since 1970,
// or the index of a level. Each writes a position as text and reads it back, for its field and for the address.

import {Scale, clamp, readNumber, roundStep, tidy} from "./numbers.js";
import {clockTicks, clockTime, dateTicks, isoTime, periodName, readClock, readDate, units, zoneName} from "./times.js";

class Input {
  // mistake says why the text last given could not be read. The position is then not what the user means.
  mistake = "";

  constructor(outline) {
    Object.assign(this, outline, {scale: new Scale(outline.scale), position: outline.start});
  }

  move(position) {
    this.position = position;
    this.mistake = "";
  }

  // take moves to what some text says, or else notes the mistake.
  take(text) {
    try {
      this.move(this.read(text));
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      Object.assign(this, {mistake: error.message, mistyped: text});
    }
  }

  text() { return this.mistake ? this.mistyped : this.write(this.position); }
}

class NumberInput extends Input {
  field = {type: "text", inputMode: this.min < 0 ? "text" : "decimal", autocomplete: "off", spellcheck: false};

  read(text) { return readNumber(text); }
  write(position) { return String(tidy(position)); }
  spoken(position) { return this.write(position); }
  range() { return [this.min, this.max]; }
  ticks(span, width) { return this.scale.ticks(span, Math.min(width / 40, 10), this.step); }
  cycleName(period) { return `One cycle of ${Number(period.toPrecision(3))}`; }

  // grain is what one press of an arrow key moves, near a position.
  grain(position) {
    if (!this.scale.log) return this.step || roundStep((this.max - this.min || 1) / 400);
    return Math.max(roundStep((Math.max(position, this.min) + this.scale.shift) / 20), this.step);
  }

  // snap returns the nearest round position within the data.
  snap(position) {
    const grain = this.grain(position);
    return clamp(tidy(Math.round(position / grain) * grain), this.min, this.max);
  }

  warning() {
    const slack = 1e-12 * Math.max(-this.min, this.max);
    if (this.position >= this.min - slack && this.position <= this.max + slack) return "";
    if (this.min === this.max) return `Outside the data, where it is always ${this.spoken(this.min)}.`;
    return `Outside the data, which run from ${this.spoken(this.min)} to ${this.spoken(this.max)}.`;
  }
}

// A TimeInput keeps to the time zone of the data, whatever the browser's is.
class TimeInput extends NumberInput {
  constructor(outline) {
    super({offset: 0, ...outline});
    const type = {date: "date", moment: "datetime-local", clock: "text"}[this.notation];
    this.field = {type, step: this.step >= units.minute ? "any" : 1};
    if (this.offset && this.notation !== "date") this.unit = zoneName(this.offset);
  }

  read(text) { return (this.notation === "clock" ? readClock(text) : readDate(text)) - this.offset; }

  write(position) {
    const local = position + this.offset;
    if (this.notation === "clock") return clockTime(local);
    return this.notation === "date" ? isoTime(local).slice(0, 10) : isoTime(local);
  }

  spoken(position) { return this.write(position).replace("T", " "); }
  cycleName(period) { return periodName(period); }

  grain() {
    const fitting = Object.values(units).find(unit => unit <= (this.max - this.min) / 200) ?? units.second;
    return Math.max(this.step, this.notation === "date" ? units.day : Math.min(fitting, units.hour));
  }

  snap(position) {
    const origin = this.step >= this.grain() ? this.min : -this.offset;
    return clamp(origin + Math.round((position - origin) / this.grain()) * this.grain(), this.min, this.max);
  }

  ticks(span, width, period) {
    const local = span.map(position => position + this.offset), count = Math.min(width / 52, 10);
    const ticks = this.notation === "clock" ? clockTicks(local, count) : dateTicks(local, count, period);
    return ticks.map(([time, label]) => [time - this.offset, label]);
  }
}

// An ElapsedInput is a number of seconds, which is written as hours and minutes.
class ElapsedInput extends NumberInput {
  field = {type: "text", autocomplete: "off"};
  unit = "h:mm";

  read(text) { return Math.round(readClock(text) / units.second); }
  write(position) { return clockTime(position * units.second); }
  grain() { return this.max - this.min > 3600 ? 60 : 1; }

  ticks(span, width) {
    const days = span.map(seconds => seconds * units.second);
    return clockTicks(days, Math.min(width / 52, 10)).map(([time, label]) => [time / units.second, label]);
  }
}

// unseen is the position of a level that no row has. An address may name one.
export const unseen = -1;

class CategoryInput extends Input {
  read(text) {
    const folded = level => level.trim().toLowerCase() === text.trim().toLowerCase();
    const position = this.levels.includes(text) ? this.levels.indexOf(text) : this.levels.findIndex(folded);
    if (position === unseen) this.stranger = text;
    return position;
  }

  write(position) { return position === unseen ? this.stranger : this.levels[position]; }
  warning() { return this.position === unseen ? `No row of the data has “${this.stranger}”.` : ""; }
}

// newInput takes an element of the outline's inputs.
export function newInput(outline) {
  if (outline.notation === "elapsed") return new ElapsedInput(outline);
  return new {number: NumberInput, time: TimeInput, category: CategoryInput}[outline.kind](outline);
}
