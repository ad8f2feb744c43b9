// Keeps the settings in the address, after its #, as in #cement=350.5&.level=0.9. An input goes by its name, and one
// of the page's own choices by a point and its id. That part of an address is never sent to the server.

let timer;

// remember waits for a pause, since browsers limit how often an address may change.
export function remember(inputs, choices, pause) {
  const write = () => {
    const settings = new URLSearchParams(inputs.map(input => [input.name, input.text()]));
    for (const {id, value} of choices) {
      if (value !== "") settings.set(`.${id}`, value);
    }
    history.replaceState(null, "", `#${String(settings).replaceAll("%3A", ":")}`);
  };
  clearTimeout(timer);
  timer = setTimeout(write, pause);
}

export function forget() {
  clearTimeout(timer);
  history.replaceState(null, "", location.pathname);
}

// recall sets all to what the address says, or else to where it starts. It returns the names that it has no use for.
export function recall(inputs, choices) {
  const settings = new URLSearchParams(location.hash.slice(1));
  for (const input of inputs) {
    input.move(input.start);
    if (settings.has(input.name)) input.take(settings.get(input.name));
    settings.delete(input.name);
  }
  for (const choice of choices) {
    choice.value = settings.get(`.${choice.id}`) ?? "";
    if (choice.selectedIndex < 0) choice.value = (choice.querySelector("[selected]") ?? choice.options[0]).value;
  }
  return [...settings.keys()].filter(name => !name.startsWith("."));
}
