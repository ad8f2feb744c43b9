// Explores a model through /model and /predict alone. Names and labels enter the page only as text.

import {draw, figure, positionAt} from "./chart.js";
import {newInput} from "./inputs.js";

const byId = id => document.getElementById(id);
const cardsAtOnce = 24;

let model;
let inputs = []; // the most important first
let cards = [];
let heights = null; // the range of every chart
let dragging = false, asking = false, outdated = false;

async function call(path, body) {
  const token = sessionStorage.getItem("token");
  const headers = {"Content-Type": "application/json", ...token && {Authorization: `Bearer ${token}`}};
  const response = await fetch(path, {method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body)});
  const locked = response.status === 401;
  byId("login").hidden = !locked;
  if (locked) {
    byId("summary").hidden = byId("explorer").hidden = true;
    byId("token").focus();
    throw new Error(token ? "The server did not accept that token." : "");
  }
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function tell(problem) {
  byId("problem").textContent = problem;
  byId("problem").hidden = !problem;
}

async function open() {
  try {
    model = await call("model");
  } catch (error) {
    return tell(error.message);
  }
  model.inputs.sort((a, b) => (b.importance ?? 0) - (a.importance ?? 0));
  [inputs, cards] = [model.inputs.map(newInput), []];
  document.title = `${model.target} · kernfit`;
  byId("target").textContent = model.target;
  const error = model.loo_rmse ? `, which it predicts to about ±${Number(model.loo_rmse.toPrecision(3))} when they are left out` : "";
  byId("facts").textContent = model.rows ? `The model was fitted to ${model.rows.toLocaleString("en")} rows${error}.` : "";
  byId("cards").replaceChildren();
  byId("summary").hidden = byId("explorer").hidden = false;
  addCards();
}

function addCards() {
  for (const input of inputs.slice(cards.length, cards.length + cardsAtOnce)) {
    const card = byId("card").content.firstElementChild.cloneNode(true);
    const svg = card.querySelector("svg"), share = model.inputs[cards.length].importance;
    Object.assign(card.querySelector(".name"), {textContent: input.name, title: input.name});
    if (share !== undefined && inputs.length > 1) {
      card.querySelector(".share").textContent = `${share < 0.005 ? "under 1" : Math.round(100 * share)}% of the effect`;
    }
    svg.ariaLabel = `${model.target} against ${input.name}`;
    card.querySelector("label").append(input.field);
    if (input.slider) card.append(input.slider);
    connect(input, svg);
    show(input);
    byId("cards").append(card);
    cards.push({input, svg});
  }
  byId("more").hidden = cards.length === inputs.length;
  refresh();
}

function show(input) {
  input.show();
  if (input.slider) input.slider.value = input.position;
}

function connect(input, svg) {
  const move = position => {
    input.position = input.snap(position);
    show(input);
    refresh();
  };
  const follow = event => move(positionAt(svg, input.span(), event.clientX));
  svg.onpointerdown = event => svg.setPointerCapture(event.pointerId);
  svg.onpointermove = event => svg.hasPointerCapture(event.pointerId) && follow(event);
  svg.onclick = follow;
  input.slider?.addEventListener("input", () => move(input.slider.valueAsNumber));
  input.field.onblur = () => show(input);
  input.field.onchange = () => {
    if (Number.isNaN(input.typed())) return;
    input.position = input.typed();
    if (input.slider) input.slider.value = input.position;
    refresh();
  };
}

// refresh keeps one request in flight, and asks again if the settings moved meanwhile.
async function refresh() {
  outdated = true;
  if (asking) return;
  document.body.ariaBusy = asking = true;
  while (outdated) {
    outdated = false;
    const problem = await predict().then(() => null, error => error.message);
    document.body.classList.toggle("stale", problem !== null);
    tell(problem);
  }
  document.body.ariaBusy = asking = false;
}

// predict asks for the current setting and all curves through it in one request.
async function predict() {
  const setting = Object.fromEntries(inputs.map(input => [input.name, input.cell(input.position)]));
  const steps = Math.min(Math.max(Math.round(600 / cards.length), 40), 240);
  const sweeps = cards.map(card => ({card, position: card.input.position, span: card.input.span(), positions: card.input.sweep(steps)}));
  const rows = sweeps.flatMap(({card: {input}, positions}) => positions.map(at => ({...setting, [input.name]: input.cell(at)})));
  const answer = await call("predict", {rows: [setting, ...rows], level: Number(byId("level").value), interval: byId("interval").value});
  const [here, ...results] = answer.rows.map(row => {
    const [mean, sd, lower, upper] = model.columns.map(name => row[name]);
    return {mean, sd, lower, upper};
  });
  if (here.mean === undefined) throw new Error("The server has another model now. Load this page again.");
  fitHeights([here, ...results]);
  for (const {card, position, span, positions} of sweeps) {
    const points = results.splice(0, positions.length).map((result, i) => ({...result, at: positions[i]}));
    card.chart = {input: card.input, span, points, current: {...here, at: position}};
  }
  const step = Math.max(here.sd / 10, (heights[1] - heights[0]) / 1e4);
  byId("mean").value = figure(here.mean, step);
  byId("bounds").textContent = `${figure(here.lower, step)} to ${figure(here.upper, step)}`;
  drawCards();
}

// fitHeights only widens the range during a drag, so that the axes hold still while the curves move.
function fitHeights(results) {
  const low = results.reduce((least, r) => Math.min(least, r.lower), Infinity);
  const high = results.reduce((most, r) => Math.max(most, r.upper), -Infinity);
  const pad = Math.max((high - low) / 25, Math.abs(high) * 1e-9) || 1;
  heights = dragging && heights ? [Math.min(heights[0], low), Math.max(heights[1], high)] : [low - pad, high + pad];
}

function drawCards() {
  for (const card of cards) {
    if (card.chart) draw(card.svg, card.chart, heights);
  }
}

byId("cards").onpointerdown = () => { dragging = true; };
window.onpointerup = window.onpointercancel = () => { dragging = false; };
window.onresize = drawCards;
byId("level").onchange = byId("interval").onchange = refresh;
byId("more").onclick = addCards;
byId("reset").onclick = () => {
  for (const input of inputs) {
    input.position = input.start;
    show(input);
  }
  refresh();
};
byId("login").onsubmit = event => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  open();
};
open();
