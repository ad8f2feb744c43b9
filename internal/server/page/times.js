// Reads and writes times. A time is a count of days since 1970 on the data's own clock.

import {multiples, roundStep} from "./numbers.js";

const day = 1, hour = day / 24, minute = hour / 60, second = minute / 60;
const toDate = days => new Date(Math.round(days * 86400e3));
const twoDigits = number => String(number).padStart(2, "0");

export const units = {day, hour, minute, second};

// isoTime writes a date with as much of its time of day as is not zero, and always the minutes.
export const isoTime = days => toDate(days).toISOString().replace(/(:00)?\.000Z$|Z$/, "");

// clockTime writes hours, which may pass 24, and minutes, and any seconds.
export function clockTime(days) {
  const seconds = Math.round(days / second);
  const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return parts.slice(0, parts[2] ? 3 : 2).map(twoDigits).join(":");
}

export function readClock(text) {
  const parts = /^(\d{1,4}):([0-5]\d)(?::([0-5]\d))?$/.exec(text.trim());
  if (!parts) throw new RangeError("Type a time such as 14:30.");
  return parts[1] * hour + parts[2] * minute + (parts[3] ?? 0) * second;
}

// readDate takes 2025-03-04 or 2025-03-04T10:30. Date.parse alone would turn 30 February into March.
export function readDate(text) {
  const days = Date.parse(text.includes("T") ? `${text}Z` : text) / 86400e3;
  if (!/^[1-9]\d{3}-\d\d-\d\d/.test(text) || Number.isNaN(days) || !isoTime(days).startsWith(text.slice(0, 10))) {
    throw new RangeError("That is not a whole date of the calendar.");
  }
  return days;
}

export function zoneName(offset) {
  return `UTC${offset < 0 ? "−" : "+"}${clockTime(Math.abs(offset))}`;
}

// periodName names the length of a cycle.
export function periodName(days) {
  const named = [["day", 1], ["week", 7], ["year", 365.25]].find(([, length]) => Math.abs(days / length - 1) < 0.005);
  if (named) return `One ${named[0]}`;
  const [unit, length] = Object.entries(units).find(([, length]) => days >= 2 * length) ?? ["second", second];
  return `One cycle of ${Number((days / length).toPrecision(3))} ${unit}s`;
}

const formats = {
  weekday: {weekday: "short"}, day: {day: "numeric", month: "short"},
  bareMonth: {month: "short"}, month: {month: "short", year: "numeric"}, year: {year: "numeric"},
};
const formatters = Object.fromEntries(Object.entries(formats).map(([name, format]) =>
  [name, new Intl.DateTimeFormat("en-GB", {timeZone: "UTC", ...format})]));
const label = format => days => [days, formatters[format].format(toDate(days))];

const clockSteps = [second, 10 * second, minute, 5 * minute, 15 * minute, hour, 3 * hour, 6 * hour, 12 * hour];

export function clockTicks([low, high], count) {
  const gap = (high - low) / count;
  const step = clockSteps.find(size => size >= gap) ?? roundStep(gap / hour) * hour;
  return multiples(step, low, high).map(days => [days, clockTime(days)]);
}

// dateTicks returns at most about count of [time, label]. A cycle is labelled by what repeats: weekdays, or months.
export function dateTicks([low, high], count, period) {
  const gap = (high - low) / count;
  if (Math.round(period) === 7) return multiples(day, low, high).map(label("weekday"));
  if (gap <= clockSteps.at(-1)) {
    const ofDay = days => clockTime((days % 1 + 1) % 1);
    const isMidnight = days => Math.abs(days - Math.round(days)) < second / 2;
    return clockTicks([low, high], count).map(([days]) => isMidnight(days) ? label("day")(days) : [days, ofDay(days)]);
  }
  const step = [1, 2, 7, 14].find(size => size >= gap);
  if (step) return multiples(step, low, high).map(label("day"));
  const months = [1, 2, 3, 6].find(size => 31 * size >= gap) ?? 12 * Math.max(1, roundStep(gap / 366));
  const monthOf = days => toDate(days).getUTCFullYear() * 12 + toDate(days).getUTCMonth();
  const starts = multiples(months, monthOf(low - second) + 1, monthOf(high));
  const format = months >= 12 ? "year" : period ? "bareMonth" : "month";
  return starts.map(month => new Date(0).setUTCFullYear(0, month) / 86400e3).map(label(format));
}
