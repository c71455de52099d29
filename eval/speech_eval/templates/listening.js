const element = (id) => document.getElementById(id);
const player = element("player");
const choices = [...element("scale").children];
let state = restored() ?? newListener();

function newListener() {
  const draw = () => crypto.getRandomValues(new Uint32Array(1))[0];
  const drawn = Object.keys(samples).map((id) => [draw(), id]);
  const order = drawn.sort((a, b) => a[0] - b[0]).map(([, id]) => id);
  return { listener: `listener-${draw().toString(36)}`, order, ratings: [] };
}

// Some browsers deny storage to local files. The test then works, but cannot resume.
function restored() {
  try {
    return JSON.parse(localStorage.getItem(storageKey));
  } catch {
    return null;
  }
}

function keep() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(state));
  } catch {
    window.onbeforeunload = () => true;
  }
}

function show() {
  keep();
  const done = state.ratings.length;
  const finished = done === state.order.length;
  element("bar").value = done;
  element("status").textContent = finished
    ? "That was the last one. Save your answers, and send the file to whoever asked you. Thank you!"
    : `Recording ${done + 1} of ${state.order.length}`;
  element("trial").hidden = finished;
  for (const id of ["back", "save", "restart"]) element(id).disabled = done === 0;
  for (const choice of choices) choice.disabled = true;
  if (finished) player.pause();
  else player.src = samples[state.order[done]];
}

player.onended = () => choices.forEach((choice) => (choice.disabled = false));

for (const choice of choices) {
  choice.onclick = () => {
    state.ratings.push(choice.value);
    show();
    if (state.ratings.length < state.order.length) player.play().catch(() => {});
  };
}

element("back").onclick = () => {
  state.ratings.pop();
  show();
};

element("restart").onclick = () => {
  if (!confirm("Forget these answers? Save them first if they are wanted.")) return;
  state = newListener();
  show();
};

element("save").onclick = () => {
  const rows = state.ratings.map((rating, at) => `${state.listener},${state.order[at]},${rating}\n`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["listener,sample,rating\n", ...rows], { type: "text/csv" }));
  link.download = `${state.listener}.csv`;
  link.click();
};

show();
