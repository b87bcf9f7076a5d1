const [kind, words, count] = ["kind", "words", "count"].map((id) => document.getElementById(id));
const plain = (text) => text.toLowerCase().replace(/\s+/g, " ").trim();
const mistakes = [...document.querySelectorAll(".mistake")].map((card) => {
  const data = [...card.querySelectorAll("summary b, pre, .cells")];
  return { card, text: plain(data.map((part) => part.textContent).join("\n")) };
});

function filter() {
  for (const { card, text } of mistakes) {
    card.hidden = !(card.classList.contains(kind.value) && text.includes(plain(words.value)));
  }
  count.value = `${mistakes.filter(({ card }) => !card.hidden).length} shown`;
}

if (kind) {
  addEventListener("input", filter);
  // After Back, the browser puts values in the fields without an input event.
  addEventListener("pageshow", () => setTimeout(filter));
}
