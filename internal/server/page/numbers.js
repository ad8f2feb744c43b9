// Reads and writes numbers, and places them along axes.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// tidy drops the digits that rounding errors leave at the end of a number.
export const tidy = value => Number(value.toPrecision(14));

// roundStep returns the least of 1, 2 or 5 times a power of ten that is at least size.
export function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * [1, 2, 5, 10].find(factor => factor * power >= size * (1 - 1e-9));
}

// multiples lists those of step from low to high.
export function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.min(Math.floor(high / step + 1e-9) - first + 1, 50);
  return Array.from({length: count}, (_, i) => (first + i) * step);
}

// figure writes a number down to the digit of step, and marks its thousands if it is as large as groupFrom.
export function figure(value, step, groupFrom = 1e3) {
  const place = Math.floor(Math.log10(step) + 1e-9), size = Math.abs(value);
  if (size === 0 || size < 10 ** place / 2) return "0";
  if (size >= 1e15 || size < 1e-6) {
    const digits = clamp(Math.floor(Math.log10(size)) - place, 0, 15);
    return value.toExponential(digits).replace("+", "").replaceAll("-", "−");
  }
  const decimals = clamp(-place, 0, 18);
  const format = {minimumFractionDigits: decimals, maximumFractionDigits: decimals, useGrouping: size >= groupFrom};
  return value.toLocaleString("en", format).replace("-", "−");
}

// estimateFigure writes a number of an estimate as finely as its interval warrants. In a positive interval each
// number keeps three digits of its own, so that none reads as 0.
export function estimateFigure(value, {lower, upper}) {
  const own = lower >= 0 && value > 0 ? value / 100 : Infinity;
  return figure(value, Math.max(Math.min((upper - lower) / 40, own), Math.abs(value) * 1e-9, 1e-300));
}

// readNumber takes either decimal mark, and thousands that are marked beyond doubt. It throws a RangeError that says
// what to type.
export function readNumber(typed) {
  let text = typed.trim().replace("−", "-").replace(/(?<=\d)[\s'’](?=\d{3}(\D|$))/g, "");
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw new RangeError(`Type ${text.replace(",", "")} or ${text.replace(",", ".")}: “${text}” could be either.`);
  }
  if (/^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text)) text = text.replaceAll(",", "");
  if (/^[-+]?[1-9]\d{0,2}(\.\d{3})+,\d*$/.test(text)) text = text.replaceAll(".", "");
  text = text.replace(",", ".");
  if (text === "") throw new RangeError("Type a number.");
  if (!/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text)) throw new RangeError(`“${typed.trim()}” is not a number.`);
  if (Math.abs(Number(text)) > 1e100) throw new RangeError("That number is too large.");
  return Number(text);
}

// Scale places values evenly, or by log(value + shift).
export class Scale {
  constructor({log = false, shift = 0} = {}) { Object.assign(this, {log, shift}); }
  to(value) { return this.log ? Math.log(Math.max(value + this.shift, 1e-300)) : value; }
  from(place) { return this.log ? Math.exp(place) - this.shift : place; }

  // share returns how far along a span a value lies, and at does the reverse.
  share(value, [low, high]) { return (this.to(value) - this.to(low)) / (this.to(high) - this.to(low) || 1); }
  at(share, [low, high]) { return this.from(this.to(low) + share * (this.to(high) - this.to(low))); }

  // ticks returns at most about count of [value, label], no closer than leastStep.
  ticks([low, high], count, leastStep = 0) {
    if (!(low < high)) return [];
    if (this.log && high + this.shift > 8 * (low + this.shift)) return this.logTicks([low, high], count);
    const step = roundStep(Math.max((high - low) / count, leastStep));
    return multiples(step, low, high).map(value => [value, tickLabel(value, step)]);
  }

  // logTicks takes zero, then powers of ten, then their fives and twos, wherever there is room.
  logTicks(span, count) {
    const top = Math.floor(Math.log10(Math.abs(span[1])));
    const decades = Array.from({length: 30}, (_, i) => top - i);
    const chosen = [];
    for (const value of [0, ...[1, 5, 2].flatMap(factor => decades.map(power => Number(`${factor}e${power}`)))]) {
      const share = this.share(value, span);
      const apart = other => Math.abs(this.share(other, span) - share) >= 1 / count;
      if (share >= 0 && share <= 1 && chosen.every(apart)) chosen.push(value);
    }
    return chosen.sort((a, b) => a - b).map(value => [value, tickLabel(value, value || 1)]);
  }
}

// A ChanceScale is labelled in percent.
export class ChanceScale extends Scale {
  ticks(span, count) { return super.ticks(span, count).map(([value]) => [value, `${tidy(100 * value)}%`]); }
}

// An AngleScale may go on past 360, and starts its labels from 0 again.
export class AngleScale extends Scale {
  ticks(span, count) {
    const gap = (span[1] - span[0]) / count;
    const step = gap > 20 ? [45, 90].find(size => size >= gap) ?? 180 : roundStep(gap);
    return multiples(step, ...span).map(angle => [angle, figure(angle - wholeTurns(angle), Math.min(step, 1))]);
  }
}

export const wholeTurns = angle => 360 * Math.floor(angle / 360);

// percent never rounds a chance to none or to all.
export function percent(chance) {
  if (chance < 0.001) return "<0.1%";
  if (chance > 0.999) return ">99.9%";
  return `${(100 * chance).toFixed(chance < 0.095 || chance > 0.905 ? 1 : 0)}%`;
}

const compact = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 12});

// tickLabel leaves four digits together, as they may be a year.
function tickLabel(value, step) {
  if (step < 1e5 || Math.abs(value) >= 1e15) return figure(value, step, 1e4);
  return compact.format(value + 0).replace("-", "−");
}
