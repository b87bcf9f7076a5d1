const byId = (id) => document.getElementById(id);
const { tab } = byId("row").dataset;
const call = (path, method) => fetch(path, { method, signal: AbortSignal.timeout(4000) });
let queue = Promise.resolve();  // Requests go one at a time, so that no reply overtakes another.
let isActing = false;

// Space then scrolls the output, and presses no button.
const focusOutput = () => (document.querySelector(".output") ?? byId("row")).focus();

async function refresh() {
  const text = await call(tab, "GET").then((reply) => reply.ok && reply.text()).catch(() => false);
  byId("silence").hidden = Boolean(text);
  const page = new DOMParser().parseFromString(text || "", "text/html");
  for (const part of page.querySelectorAll("[data-live]")) {
    if (part.isEqualNode(byId(part.id))) continue;
    byId(part.id).replaceWith(part);
    if (part.id === "row") focusOutput();
  }
}

function act(action) {
  if (isActing) return;  // The next row is not on the screen yet.
  isActing = true;
  const path = `${tab}/${action}?key=${encodeURIComponent(byId("row").dataset.key)}`;
  queue = queue.then(async () => {
    const refusal = await call(path, "POST").then((reply) => reply.json()).catch(() => null);
    if (refusal === null) byId("error").textContent = "No answer came, so that may not have been saved.";
    else byId("error").textContent = refusal && `Not saved. ${refusal}`;
    await refresh();
    isActing = false;
  });
}

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  button.blur();
  focusOutput();
  if (event.detail < 2) act(button.dataset.action);  // The second of a double click is for no row.
});

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  document.querySelector(`[data-keys~="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
});

(function watch() {
  queue = queue.then(refresh).then(() => void setTimeout(watch, 1500));
})();
focusOutput();
