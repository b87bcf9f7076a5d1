// Rows are a model's text, so they only ever reach the page through textContent.
"use strict";

const ROW_ACTIONS = ["good", "bad", "skip"];
const buttons = [...document.querySelectorAll("button")];
const element = (id) => document.getElementById(id);
let state = { row: null };
// Requests go one at a time, so that replies cannot overtake each other.
let queue = Promise.resolve();
let poll;

function field(title, value) {
  const heading = document.createElement("h2");
  const text = document.createElement("pre");
  heading.textContent = title;
  text.textContent = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  text.dir = "auto";
  return [heading, text];
}

function showRow(row) {
  const { reference, ...others } = row.context;
  const given = [["Query", row.query], ["Reference", reference], ...Object.entries(others)];
  const present = given.filter(([, value]) => value !== undefined);
  element("given").replaceChildren(...present.flatMap(([title, value]) => field(title, value)));
  element("output").textContent = row.output;
  element("where").textContent = row.where;
  scrollTo(0, 0);
}

function isAvailable(action) {
  if (action === "undo") return Boolean(state.last);
  if (action === "relearn") return !state.is_learning;
  return Boolean(state.row);
}

function show(next) {
  if (next.row && next.row.key !== state.row?.key) showRow(next.row);
  state = next;
  element("row").hidden = !state.row;
  element("done").hidden = Boolean(state.row);
  element("count").textContent = `${state.labelled} labelled, and saved in ${state.out}.`;
  for (const id of ["task", "advice", "news", "last", "error"]) element(id).textContent = state[id];
  for (const button of buttons) button.disabled = !isAvailable(button.dataset.action);
  clearTimeout(poll);
  if (state.is_learning) poll = setTimeout(() => request("GET", "state"), 1000);
}

function request(method, path) {
  queue = queue
    .then(() => fetch(path, { method }))
    .then((response) => response.json())
    .then(show)
    .catch(() => {
      element("error").textContent =
        "That was not saved, because `autopyverifier label` has stopped. " +
        "Run it again, and open the address that it prints.";
    });
}

function act(action) {
  if (!ROW_ACTIONS.includes(action)) return request("POST", action);
  // The key is that of the row on the screen now: a row that nobody has seen gets no label.
  request("POST", `${action}/${encodeURIComponent(state.row.key)}`);
}

for (const button of buttons) button.addEventListener("click", () => act(button.dataset.action));

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const pressed = event.key.toLowerCase();
  const button = buttons.find((each) => each.dataset.keys.split(" ").includes(pressed));
  if (button) {
    event.preventDefault();
    button.click();
  }
});

for (const button of buttons) button.disabled = true;
request("GET", "state");
