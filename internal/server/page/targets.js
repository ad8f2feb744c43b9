// What the page says of a target: its prediction, how far to trust it, and the range of its charts.

import {fromTemplate} from "./cards.js";
import {ChanceScale, Scale, clamp, estimateFigure, figure, percent} from "./numbers.js";

export class Target {
  constructor(outline) {
    Object.assign(this, outline, {scale: new Scale(outline.scale), root: fromTemplate("answer")});
    this.shares = new Map(Object.entries(outline.shares));
    if (this.chanceOf) this.scale = new ChanceScale();
    this.root.querySelector(".name").textContent = this.name + (this.chanceOf ? `: chance of “${this.chanceOf}”` : "");
  }

  write(value, estimate) { return this.chanceOf ? percent(value) : estimateFigure(value, estimate); }

  // show takes null where there is no current prediction.
  show(estimate, isOutside, limit) {
    const write = key => this.write(estimate[key], estimate);
    const flag = this.distrust() ? "unreliable" : isOutside ? "outside the data" : estimate?.unknown ? "a guess" : "";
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

  distrust() {
    const reason = {
      few: `${this.rows} rows are too few to tell a pattern in ${this.name} from chance`,
      noise: `it does not clearly predict ${this.name} better than guessing the average`,
    }[this.trust];
    return reason ? `Do not rely on this model: ${reason}.` : "";
  }

  facts() {
    if (!this.rows) return "";
    const fitted = `The model was fitted to ${this.rows.toLocaleString("en")} rows.`;
    if (!this.error || this.chanceOf) return fitted;
    const error = `${figure(this.error, this.error / 100)} ${this.unit ?? ""}`.trim();
    return `${fitted} For ${this.errorFor}, its typical error is ${error}.`;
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
    const wanted = [...reached, estimate.lower, estimate.upper, ...this.distrust() ? this.supported ?? [] : []];
    const places = [...wanted.map(value => clamp(value, ...limits)), estimate.mean].map(value => scale.to(value));
    const low = Math.min(...places), high = Math.max(...places);
    const pad = Math.max((high - low) / 25, Math.abs(high) * 1e-9) || 1;
    return [scale.from(low - pad), scale.from(high + pad)];
  }
}
