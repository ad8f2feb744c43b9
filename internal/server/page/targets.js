// What the page says of a target: its prediction, how far to trust it, and the range of its charts.

import {element, fromTemplate} from "./cards.js";
import {AngleScale, ChanceScale, Scale, clamp, estimateFigure, figure, percent, wholeTurns} from "./numbers.js";

export class Target {
  constructor(outline) {
    Object.assign(this, outline, {scale: new Scale(outline.scale), root: fromTemplate("answer")});
    this.shares = new Map(Object.entries(outline.shares));
    if (outline.scale.wraps) this.scale = new AngleScale();
    if (this.chanceOf) this.scale = new ChanceScale();
    this.root.querySelector(".name").textContent = this.name + (this.chanceOf ? `: chance of “${this.chanceOf}”` : "");
  }

  // write turns an angle back by as much as brings its mean under 360, as the command does.
  write(value, estimate, mean = value) {
    if (this.chanceOf) return percent(value);
    if (this.counts && Number.isInteger(value)) return figure(value, 1);
    if (!(this.scale instanceof AngleScale)) return estimateFigure(value, estimate);
    return figure(value - wholeTurns(mean), (estimate.upper - estimate.lower) / 40 || 0.01);
  }

  // show takes null where there is no current prediction.
  show(estimate, isOutside, limit) {
    const write = key => this.write(estimate[key], estimate, estimate.mean);
    const flag = this.distrust ? "unreliable" : isOutside ? "outside the data" : estimate?.unknown ? "a guess" : "";
    this.root.querySelector("output").value = estimate ? write("mean") : "–";
    this.root.querySelector(".unit").textContent = this.unit ?? "";
    this.root.querySelector(".bounds").textContent = estimate ? `${write("lower")} to ${write("upper")}` : "";
    // A median is worth its room only where the distribution is clearly lopsided.
    const isLopsided = Math.abs(estimate?.median - estimate?.mean) > (estimate?.upper - estimate?.lower) / 20;
    this.root.querySelector(".median").textContent = isLopsided ? `· median ${write("median")}` : "";
    const chances = () => `Chance above ${limit}: ${percent(estimate.above)}. Below: ${percent(estimate.below)}.`;
    this.root.querySelector(".chances").textContent = estimate?.above === undefined ? "" : chances();
    this.root.querySelector(".flag").textContent = estimate ? flag : "";
  }

  amount(value) { return `${figure(value, value / 100)} ${this.unit ?? ""}`.trim(); }

  facts() {
    const {rows, forecast} = this, what = this.indirect ? "weighted means of the function that is drawn" : "rows";
    const sentences = rows ? [`The model was fitted to ${rows.toLocaleString("en")} ${what}.`] : [];
    if (this.error && !this.chanceOf && !this.indirect) {
      sentences.push(`For ${this.errorFor}, its typical error is ${this.amount(this.error)}.`);
    }
    if (forecast) {
      sentences.push(`Over the ${forecast.steps} steps after the last row, it is ${this.amount(forecast.rmse)}.`);
    }
    return sentences.join(" ");
  }

  // about returns a titled list for each thing that the fit has to tell. With several targets, a title names this one.
  about(isAlone) {
    const parameters = Object.entries(this.parameters ?? {}).map(([name, {value, sd}]) => sd
      ? `${name} = ${figure(value, sd / 100)} ± ${figure(sd, sd / 100)}`
      : `${name} = ${figure(value, Math.abs(value) / 100)}, with no standard error`);
    const lists = {
      "Reasons for caution": this.cautions, "Parameters, ± a standard error": parameters,
      "What kernfit chose by itself": this.choices,
    };
    return Object.entries(lists).filter(([, lines]) => lines?.length).map(([title, lines]) => {
      const section = element("section"), list = element("ul");
      list.append(...lines.map(line => element("li", {textContent: line})));
      section.append(element("h2", {textContent: isAlone ? title : `${this.name}: ${title}`}), list);
      return section;
    });
  }

  // span returns the range of the charts. It holds the curves and their bands as far as the data support such values,
  // so that one wide band cannot flatten the rest, and it always holds the prediction itself.
  span(curves, estimate) {
    if (this.chanceOf) return [-0.03, 1.03];
    const {scale} = this, [least, most] = this.supported ?? [-Infinity, Infinity];
    const room = (scale.to(most) - scale.to(least)) / 4;
    const around = sign => scale.from(scale.to(estimate.mean) + sign * room);
    const limits = this.supported ? [Math.min(least, around(-1)), Math.max(most, around(1))] : [least, most];
    const reached = curves.flatMap(curve => [Math.min(...curve.lower), Math.max(...curve.upper)]);
    const wanted = [...reached, estimate.lower, estimate.upper, ...this.distrust ? this.supported ?? [] : []];
    const places = [...wanted.map(value => clamp(value, ...limits)), estimate.mean].map(value => scale.to(value));
    const low = Math.min(...places), high = Math.max(...places);
    const pad = Math.max((high - low) / 25, Math.abs(high) * 1e-9) || 1;
    return [scale.from(low - pad), scale.from(high + pad)];
  }
}
