// Text from a client or a model only ever enters the page as a text node, through `make`.
"use strict";

const POLL_MS = 500;
const SVG_TAGS = new Set(["svg", "line", "text", "polyline", "circle", "title"]);
const TONES = {
  selected: "good", unverified: "warn", failed: "bad", abandoned: "bad",
  stalled: "warn", dropped: "bad",
};

function make(tag, attributes, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const badge = (text, tone = TONES[text] ?? "accent") => make("span", { class: `badge ${tone}` }, text);
const note = (text, tone = "dim") => text && make("p", { class: tone }, text);
const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

function verdictBadge(verdict) {
  if (verdict.error) return badge("no verdict", "warn");
  const result = `${verdict.passed ? "pass" : "fail"} ${verdict.score.toFixed(2)}`;
  if (!verdict.covered) return badge(`${result}, uncovered`, "warn");
  return badge(result, verdict.passed ? "good" : "bad");
}

function candidateCard({ text, error, verdict, preference }, index, request) {
  const won = index === request.winner;
  const missing = request.status === "sampling" ? "Waiting for the model." : "No reply.";
  return make("div", { class: won ? "candidate winner" : "candidate" },
    make("header", {},
      make("strong", {}, `#${index + 1}`),
      won && badge(request.status === "selected" ? "winner" : "returned"),
      verdict && verdictBadge(verdict)),
    text === undefined ? note(error ?? missing, error ? "bad" : "dim") : make("pre", {}, text || "(empty)"),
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
  const facts = [
    `conversation ${request.conversation}`, request.model,
    new Date(request.time * 1000).toLocaleTimeString(), request.tokens && count(request.tokens, "token"),
  ];
  return make("article", {},
    make("header", {},
      make("h3", {}, `Request ${request.id}`), badge(request.status),
      make("span", { class: "dim" }, facts.filter(Boolean).join(" · "))),
    make("pre", {}, request.prompt),
    note(request.error, "warn"),
    make("div", { class: "candidates" },
      ...request.candidates.map((candidate, index) => candidateCard(candidate, index, request))),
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
      make("line", { x1: 22, x2: 260, y1: y(level), y2: y(level) }),
      make("text", { x: 4, y: y(level) + 3 }, `${level}`),
    ]),
    make("text", { x: 22, y: 93 }, `turn ${first}`),
    last > first && make("text", { x: 260, y: 93, "text-anchor": "end" }, `${last}`),
    make("polyline", { points: scored.map((p) => `${x(p.step)},${y(p.score)}`).join(" ") }),
    ...scored.map((p) =>
      make("circle", { cx: x(p.step), cy: y(p.score), r: p.flag ? 4.5 : 3, class: TONES[p.flag] ?? "" },
        make("title", {}, `Request ${p.request}: ${p.score.toFixed(2)} ${p.flag ?? ""}`))));
}

function conversationCard({ id, title, points }) {
  const scored = points.filter((point) => point.score !== null);
  const latest = scored.at(-1);
  return make("article", {},
    make("header", {},
      make("h3", {}, `Conversation ${id}`),
      latest && make("span", { class: "dim" }, latest.score.toFixed(2)),
      latest?.flag && badge(latest.flag)),
    note(title, "title"),
    latest ? curve(points, scored) : note("No score yet."),
    note(points.at(-1)?.error, "warn"));
}

/** Redraw only the cards that changed, so that scrolling and selected text survive elsewhere. */
function patch(name, ids, changed, draw) {
  const list = document.getElementById(name);
  const cards = new Map([...list.children].map((card) => [Number(card.dataset.id), card]));
  for (const [id, card] of cards) if (!ids.includes(id)) card.remove();
  for (const item of changed) {
    const card = draw(item);
    card.dataset.id = item.id;
    cards.get(item.id)?.replaceWith(card);
    cards.set(item.id, card);
  }
  [...ids].reverse().forEach((id, place) => {
    if (list.children[place] !== cards.get(id)) list.insertBefore(cards.get(id), list.children[place] ?? null);
  });
}

function showConnection(text, tone) {
  const status = document.getElementById("connection");
  if (status.textContent !== text) Object.assign(status, { textContent: text, className: `badge ${tone}` });
}

// Built from the origin, because `fetch` refuses a URL with the token in it.
const beside = (path) => new URL(path, location.origin + location.pathname).href;

async function watch() {
  let [run, since] = ["", 0];
  for (;;) {
    try {
      const response = await fetch(beside(`live.json?run=${run}&since=${since}`));
      if (response.status === 401) return showConnection("the token was refused: reload", "bad");
      const state = await response.json();
      patch("requests", state.request_ids, state.requests, requestCard);
      patch("conversations", state.conversation_ids, state.conversations, conversationCard);
      [run, since] = [state.run, state.version];
      showConnection("live", "good");
    } catch {
      showConnection("disconnected, retrying", "bad");
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

document.getElementById("base").textContent = beside("v1");
watch();
