// The notices at the foot of the window, where they are always in sight and move nothing else.

import {element} from "./cards.js";

const board = document.getElementById("notices");

// tell sets the notice on a topic, or with no text removes it. An action is [label, callback].
export function tell(topic, text, action) {
  const old = board.querySelector(`[data-topic=${topic}]`);
  if (old?.firstChild.textContent === text) return;
  old?.remove();
  if (!text) return;
  const notice = element("p");
  notice.dataset.topic = topic;
  notice.append(element("span", {textContent: text}));
  if (action) notice.append(element("button", {type: "button", textContent: action[0], onclick: action[1]}));
  board.append(notice);
}

// tellOnce sets a notice that the user dismisses.
export function tellOnce(topic, text) { tell(topic, text, ["OK", () => tell(topic, "")]); }

// The page keeps a focused control clear of the header and the notices.
for (const bar of [document.getElementById("answers"), board]) {
  const keepClear = () => document.documentElement.style.setProperty(`--${bar.id}-height`, `${bar.offsetHeight}px`);
  new ResizeObserver(keepClear).observe(bar);
}
