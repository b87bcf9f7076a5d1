// Text from a client or a model only ever enters the page as a text node, through `make`.
"use strict";

const POLL_MS = 500;
const PATIENCE_MS = 3000;
const TITLE = document.title;
const SVG_TAGS = new Set(["svg", "line", "text", "polyline", "circle", "title"]);
const TONES = {
  unverified: "care", held: "care", failed: "bad", abandoned: "bad", stalled: "care", dropped: "bad",
};

let paused = false;
let holding = false;

const byId = (id) => document.getElementById(id);

function make(tag, attributes, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const badge = (text, tone = TONES[text] ?? "accent") => make("span", { class: `tag ${tone}` }, text);
const note = (text, tone = "note") => text && make("p", { class: tone }, text);
const textBox = (text) => make("div", { class: "text end", tabindex: 0 }, make("pre", {}, text));
const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

function verdictBadge(verdict) {
  if (verdict.error) return badge("no verdict", "care");
  const result = `${verdict.passed ? "pass" : "fail"} ${verdict.score.toFixed(2)}`;
  if (!verdict.covered) return badge(`${result}, uncovered`, "care");
  return badge(result, verdict.passed ? "good" : "bad");
}

/** Green means that the reply passed the checks, and not just that it was the best of its kind. */
function statusBadge({ status, skipped, candidates, winner }) {
  const verdict = candidates[winner]?.verdict;
  if (status === "unverified" && skipped) return badge("not judged");
  if (status !== "selected" || !verdict || verdict.error) return badge(status);
  if (verdict.passed) return badge(status, verdict.covered ? "good" : "accent");
  return verdict.covered ? badge("none passed", "bad") : badge(status, "care");
}

/** The button names its request, so that a stale page cannot release a later one. */
function heldCard({ request, conversation, title, flag }) {
  const path = `live/continue?conversation=${conversation}&request=${request}`;
  return make("header", { class: "card" },
    make("div", {},
      make("p", { class: "care" }, `Request ${request} is held: progress has ${flag}.`),
      note(`Conversation ${conversation}: ${title}`, "note title")),
    make("button", { type: "button", "data-path": path }, "Continue"));
}

function candidateCard({ text, error, verdict, preference }, index, request) {
  const won = index === request.winner;
  const missing = request.status === "sampling" ? "Waiting for the model." : "No reply.";
  return make("div", { class: won ? "card candidate winner" : "card candidate" },
    make("header", {},
      make("strong", {}, `#${index + 1}`),
      won && badge(request.status === "selected" ? "winner" : "returned"),
      verdict && verdictBadge(verdict)),
    text === undefined ? note(error ?? missing, error ? "bad" : "note") : textBox(text),
    verdict && note(verdict.error ?? verdict.reason),
    preference != null && note(`The judge's mean preference: ${preference.toFixed(2)}`));
}

function comparisonLine({ first, second, preference, error }) {
  const [a, b] = [`#${first + 1}`, `#${second + 1}`];
  if (preference === null) return make("li", { class: "bad" }, `${a} against ${b}: ${error}`);
  if (preference === 0.5) return make("li", {}, `${a} ties with ${b}`);
  const [winner, loser] = preference > 0.5 ? [a, b] : [b, a];
  return make("li", {}, `${winner} beats ${loser} (${Math.max(preference, 1 - preference).toFixed(2)})`);
}

function requestCard(request) {
  const games = request.comparisons ?? [];
  const unanswered = ["failed", "abandoned"].includes(request.status);
  const candidates = unanswered && !request.candidates.some((each) => each.text) ? [] : request.candidates;
  const facts = [
    request.conversation && `conversation ${request.conversation}`, request.model,
    new Date(request.time * 1000).toLocaleTimeString(), request.tokens && count(request.tokens, "token"),
  ];
  return make("article", { class: "card" },
    make("header", {},
      make("h3", {}, `Request ${request.id}`), statusBadge(request),
      make("span", { class: "note" }, facts.filter(Boolean).join(" · "))),
    textBox(request.prompt),
    make("div", { class: "candidates" }, ...candidates.map((each, index) => candidateCard(each, index, request))),
    note(request.error, unanswered ? "bad" : "care"),
    request.status === "abandoned" && note("The request ended before there was a reply."),
    note(request.skipped),
    games.length > 0 && make("details", games.length <= 12 ? { open: "" } : {},
      make("summary", {}, count(games.length, "comparison")),
      make("ul", {}, ...games.map(comparisonLine))));
}

function curve(points, scored) {
  const [first, last] = [points[0].step, points.at(-1).step];
  const x = (step) => 22 + (238 * (step - first)) / Math.max(last - first, 1);
  const y = (score) => 78 - 70 * score;
  const label = scored.map((point) => point.score.toFixed(2)).join(", ");
  return make("svg", { viewBox: "0 0 270 96", role: "img", "aria-label": `Scores: ${label}` },
    ...[0, 1].flatMap((level) => [
      make("line", { class: "grid", x1: 22, x2: 260, y1: y(level), y2: y(level) }),
      make("text", { x: 4, y: y(level) + 3 }, `${level}`),
    ]),
    make("text", { x: 22, y: 93 }, `turn ${first}`),
    last > first && make("text", { x: 260, y: 93, "text-anchor": "end" }, `${last}`),
    make("polyline", { class: "line", points: scored.map((p) => `${x(p.step)},${y(p.score)}`).join(" ") }),
    ...scored.map((p) =>
      make("circle", { cx: x(p.step), cy: y(p.score), r: p.flag ? 4.5 : 3, class: TONES[p.flag] ?? "accent" },
        make("title", {}, `Request ${p.request}: ${p.score.toFixed(2)} ${p.flag ?? ""}`))));
}

function conversationCard({ id, title, points }) {
  const scored = points.filter((point) => point.score !== null);
  const latest = scored.at(-1);
  return make("article", { class: "card" },
    make("header", {},
      make("h3", {}, `Conversation ${id}`),
      latest && make("span", { class: "note" }, latest.score.toFixed(2)),
      latest?.flag && badge(latest.flag)),
    note(title, "note title"),
    latest ? curve(points, scored) : note("No score yet."),
    note(points.at(-1)?.error, "care"));
}

/** Make `old` like `fresh` and keep its nodes, so that scrolling, selection and focus survive. */
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.nodeName !== "DETAILS") {  // Whether that is open is the reader's choice.
    for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  }
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  freshes.forEach((child, place) => (place < olds.length ? morph(olds[place], child) : old.append(child)));
  for (const extra of olds.slice(freshes.length)) extra.remove();
}

/** Cards stay in the order of their numbers, the newest on top, and never change places. */
function patch(name, ids, changed, draw) {
  const list = byId(name);
  const cards = new Map([...list.children].map((card) => [Number(card.dataset.id), card]));
  for (const [id, card] of cards) if (!ids.includes(id)) card.remove();
  for (const item of changed) {
    const card = draw(item);
    card.dataset.id = item.id;
    if (cards.has(item.id)) morph(cards.get(item.id), card);
    else list.prepend(card);
  }
}

function showConnection(text, tone) {
  const status = byId("connection");
  if (status.textContent !== text) Object.assign(status, { textContent: text, className: `tag ${tone}` });
}

function showControls({ held, holds }) {
  const holdups = held.map((each) => ({ ...each, id: each.request }));
  patch("held", held.map((each) => each.request), holdups, heldCard);
  document.title = held.length ? `(${held.length} held) ${TITLE}` : TITLE;
  if (holds !== holding) byId("hold").checked = holding = holds;
}

// Built from the origin, because `fetch` refuses a URL with the token in it.
const beside = (path) => new URL(path, location.origin + location.pathname).href;
const call = (path, method = "GET") => fetch(beside(path), { method, signal: AbortSignal.timeout(PATIENCE_MS) });

async function send(path) {
  const response = await call(path, "PUT").catch(() => null);
  const problem = response?.status === 409 ? "That request is no longer held." : "That did not reach the server.";
  byId("refused").textContent = response?.ok ? "" : problem;
  return response?.ok;
}

function draw(state, restarted) {
  if (restarted) for (const name of ["requests", "conversations"]) byId(name).replaceChildren();
  patch("requests", state.request_ids, state.requests, requestCard);
  patch("conversations", state.conversation_ids, state.conversations, conversationCard);
}

/** While paused it goes on asking, to show the server's health, and draws nothing. */
async function watch() {
  let drawn = { run: "", version: 0 };
  let seen = drawn;
  for (;;) {
    const wasPaused = paused;
    const { run, version } = wasPaused ? seen : drawn;
    try {
      const response = await call(`live.json?run=${run}&since=${version}`);
      if (response.status === 401) return showConnection("the token was refused: reload", "bad");
      seen = await response.json();
      showControls(seen);
      if (!wasPaused && !paused) {
        draw(seen, seen.run !== drawn.run);
        drawn = seen;
      }
      showConnection(paused ? "paused" : "live", paused ? "care" : "good");
    } catch (error) {
      showConnection(error.name === "TimeoutError" ? "not responding" : "disconnected, retrying", "bad");
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

byId("pause").addEventListener("click", ({ target }) => {
  paused = !paused;
  target.textContent = paused ? "Resume" : "Pause";
});
byId("hold").addEventListener("change", async ({ target }) => {
  if (!(await send(`live/hold?on=${target.checked}`))) target.checked = holding;
});
byId("held").addEventListener("click", ({ target }) => {
  if (target.dataset.path) send(target.dataset.path);
});
byId("base").textContent = beside("v1");
watch();
