// Explores a model. Every number on the page is current, or else is dimmed or taken away.

import {forget, recall, remember} from "./address.js";
import {newCard, whenTyped} from "./cards.js";
import {newInput} from "./inputs.js";
import {tell, tellOnce} from "./notices.js";
import {readNumber} from "./numbers.js";
import {Locked, Replaced, Unreachable, call} from "./server.js";
import {Target} from "./targets.js";
import {TradeOff} from "./tradeoff.js";

const byId = id => document.getElementById(id);
const tradeOff = new TradeOff();
const choices = [...["level", "interval", "target", "limit"].map(byId), tradeOff.menu];
const cardsAtOnce = 24;
const scrollReach = 2500; // pixels

// Waits, in milliseconds.
const dimAfter = 400, warnAfter = 2500, giveUpAfter = 60e3, checkEvery = 2000, restAfter = 250;

let stamp = null; // of the model that is shown
let targets = [], inputs = [], cards = [];
let limit = null; // on the charted target, to give the chances of
let turn = 0; // counts the changes of the settings
let answered = {turn: -1};
let heights = null; // the range of every chart
let dragging = false, working = false, failure = null, restTimer;

const charted = () => targets[byId("target").selectedIndex];
const mistyped = () => inputs.filter(input => input.mistake);

// behind lists the cards that are out of date, and within so many pixels of the window.
function behind(reach) {
  const isNear = ({top, bottom}) => bottom > -reach && top < innerHeight + reach;
  return cards.filter(card => card.drawn?.turn !== turn && isNear(card.root.getBoundingClientRect()));
}

// open shows the model that is served now, at the settings in the address.
async function open() {
  const outline = await call("model", giveUpAfter);
  if (stamp) tellOnce("model", "The server has loaded another model. All that is shown now comes from that one.");
  [stamp, targets, inputs] = [outline.stamp, outline.targets.map(t => new Target(t)), outline.inputs.map(newInput)];
  document.title = `${targets.map(target => target.name).join(", ")} · kernfit`;
  byId("answers").replaceChildren(...targets.map(target => target.root));
  byId("target").replaceChildren(...targets.map(target => new Option(`Charts of ${target.name}`, target.name)));
  byId("target").hidden = tradeOff.menu.hidden = targets.length === 1;
  byId("interval").hidden = targets.every(target => target.chanceOf || target.indirect);
  byId("distrust").textContent = targets.map(target => target.distrust ?? "").join(" ").trim();
  byId("about").replaceChildren(...targets.flatMap(target => target.about(targets.length === 1)));
  byId("login").hidden = true;
  byId("answers").hidden = byId("explorer").hidden = false;
  cards = [];
  byId("cards").replaceChildren(...targets.length > 1 ? [tradeOff.root] : []);
  followAddress();
  addCards();
}

function followAddress() {
  tradeOff.offer(targets, {});
  const unknown = recall(inputs, choices);
  tradeOff.offer(targets, charted());
  tellOnce("address", unknown.length ? `The address sets ${unknown.join(", ")}, which this model does not use.` : "");
  for (const card of cards) card.show();
  advance();
}

function addCards() {
  for (const input of inputs.slice(cards.length, cards.length + cardsAtOnce)) {
    cards.push(newCard(input, changed));
    byId("cards").append(cards.at(-1).root);
  }
  byId("more").hidden = cards.length === inputs.length;
  work();
}

function changed() {
  remember(inputs, choices.filter(choice => !choice.hidden), dragging ? restAfter : 0);
  advance();
}

// advance makes all that was predicted out of date.
function advance() {
  turn++;
  readLimit();
  if (!(failure instanceof Unreachable)) failure = null;
  if (mistyped().length > 0) showAnswers();
  work();
}

function readLimit() {
  const field = byId("limit");
  field.parentElement.hidden = Boolean(charted().chanceOf);
  limit = null;
  try {
    if (field.value.trim() !== "" && !charted().chanceOf) limit = readNumber(field.value);
    tell("limit", "");
  } catch (error) {
    tell("limit", `Limit: ${error.message}`);
  }
}

// work keeps one request in flight until all that is in sight is current. Once the user rests, it goes on to the
// cards that a scroll would reach.
async function work(isResting = false) {
  if (working) return;
  clearTimeout(restTimer);
  document.body.ariaBusy = working = true;
  try {
    if (!stamp) await watched(open());
    while (mistyped().length === 0) {
      const wanted = behind(isResting ? scrollReach : 0);
      if (wanted.length === 0 && answered.turn === turn) break;
      await watched(predict(wanted.slice(0, cardsAtOnce)));
      if (isResting) break;
    }
  } catch (error) {
    fail(error);
  }
  working = false;
  const hasMore = !failure && mistyped().length === 0 && (answered.turn !== turn || behind(scrollReach).length > 0);
  if (hasMore) restTimer = setTimeout(work, isResting ? 0 : restAfter, true);
  document.body.ariaBusy = hasMore;
}

// watched dims the numbers while a request is slow, and takes them away when it is very slow.
async function watched(request) {
  const timers = [
    setTimeout(() => document.body.classList.toggle("stale", answered.turn !== turn), dimAfter),
    setTimeout(() => answered.turn !== turn && fail(new Unreachable("The server is slow to answer.")), warnAfter),
  ];
  try {
    await request;
  } finally {
    timers.forEach(clearTimeout);
  }
}

async function predict(wanted) {
  const asked = turn, positions = new Map(inputs.map(input => [input, input.position]));
  const byName = (some, setting) => Object.fromEntries(some.map(input => [input.name, setting(input)]));
  const question = {
    at: byName(inputs.filter(input => !input.levels), input => input.position),
    labels: byName(inputs.filter(input => input.levels), input => input.text()),
    against: targets.length > 1 ? targets.findIndex(({name}) => name === tradeOff.menu.value) : null,
    stamp, limit, curves: wanted.map(card => card.input.name),
    target: byId("target").selectedIndex, level: byId("level").value, interval: byId("interval").value,
  };
  const reply = await call("curves", giveUpAfter, question).catch(error => {
    if (!(error instanceof Replaced)) throw error;
  });
  if (!reply) return open();
  if (question.target !== byId("target").selectedIndex) return;
  const estimate = reply.here[question.target];
  wanted.forEach((card, i) => {
    const curves = reply.curves[i] ?? [], position = positions.get(card.input);
    card.drawn = {curves, hasFailed: !reply.curves[i], position, estimate, target: charted(), turn: asked};
  });
  answered = {...reply, turn: asked, target: charted(), against: question.against, limit: question.limit};
  failure = null;
  showAnswers();
  drawCards(wanted);
}

function fail(error) {
  [answered, failure] = [{turn: -1}, error];
  if (error instanceof Locked) {
    byId("answers").hidden = byId("explorer").hidden = true;
    byId("login").hidden = false;
    byId("token").focus();
  }
  showAnswers();
}

function showAnswers() {
  const wrong = mistyped(), outside = inputs.filter(input => input.warning());
  const here = wrong.length === 0 ? answered.here : undefined;
  document.body.classList.toggle("stale", !here);
  targets.forEach((target, i) => target.show(here?.[i], outside.length > 0, answered.limit));
  const mayPass = failure instanceof Unreachable;
  const retry = mayPass ? ["Try now", () => work()] : undefined;
  tell("server", mayPass ? `${failure.message} This page keeps trying.` : failure?.message, retry);
  tell("mistake", wrong.length ? `${wrong[0].name}: ${wrong[0].mistake}` : "");
  const names = outside.map(input => input.name).join(", ");
  const far = here?.some(estimate => estimate.unknown) ? "No row of the data is near these settings." : "";
  const reason = outside.length ? `Outside the data: ${names}.` : far;
  tell("outside", reason && here ? `${reason} No measurement backs this prediction.` : "");
}

// drawCards draws some cards, and all others that are current if the shared range has moved.
function drawCards(wanted) {
  if (!answered.here || answered.target !== charted()) return;
  const target = charted(), before = heights?.target === target ? heights.span : null;
  const current = cards.filter(card => card.drawn?.turn === answered.turn);
  const estimate = answered.here[targets.indexOf(target)];
  // Cards that are out of sight count as they last were, so that the range does not jump when they catch up.
  const known = cards.filter(card => card.drawn?.target === target);
  let span = target.span(known.flatMap(card => card.drawn.curves), estimate);
  // During a drag the range only widens, so that the axes hold still while the curves move.
  if (dragging && before) span = [Math.min(span[0], before[0]), Math.max(span[1], before[1])];
  const write = value => target.write(value, estimate);
  heights = {target, span, name: target.name, scale: target.scale, limit: answered.limit, write};
  const redrawn = String(span) === String(before) ? current.filter(card => wanted.includes(card)) : current;
  byId("facts").textContent = target.facts();
  for (const card of cards) {
    card.root.classList.toggle("stale", !current.includes(card));
    card.showShare(inputs.length > 1 && target.shares.get(card.input.name));
  }
  for (const card of redrawn) card.prepare();
  for (const card of redrawn) card.measure();
  for (const card of redrawn) card.draw(heights);
  if (answered.against === null) return;
  const across = {target: targets[answered.against], estimate: answered.here[answered.against]};
  tradeOff.draw(answered.traces, across, {target, estimate});
}

// check notices a server that has gone, come back, or loaded another model, while the user does nothing.
async function check() {
  if (document.hidden || working || failure instanceof Locked) return;
  try {
    const served = await call("stamp", warnAfter);
    if (served.stamp !== stamp) await open();
    if (failure instanceof Unreachable) advance();
  } catch (error) {
    if (!working) fail(error);
  }
}

async function keepChecking() {
  await check();
  setTimeout(keepChecking, checkEvery);
}

byId("cards").onpointerdown = () => { dragging = true; };
window.onpointerup = window.onpointercancel = () => { dragging = false; };
window.onscroll = () => failure || work();
window.onresize = () => drawCards(cards);
window.onhashchange = () => stamp && followAddress();
document.onvisibilitychange = check;
for (const menu of [byId("level"), byId("interval"), tradeOff.menu]) menu.onchange = changed;
byId("target").onchange = () => {
  byId("limit").value = "";
  tradeOff.offer(targets, charted());
  changed();
};
whenTyped(byId("limit"), changed);
byId("more").onclick = addCards;
byId("reset").onclick = () => {
  forget();
  followAddress();
};
byId("login").onsubmit = event => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  [stamp, failure] = [null, null];
  work();
};
work();
setTimeout(keepChecking, checkEvery);
