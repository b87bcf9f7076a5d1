const filters = document.getElementById("filters");
if (filters) {
  const [kind, words, count] = ["kind", "words", "count"].map((id) => document.getElementById(id));
  const mistakes = [...document.querySelectorAll(".mistake")];
  const apply = () => {
    const wanted = words.value.trim().toLowerCase();
    const ofKind = mistakes.filter((row) => !kind.value || row.classList.contains(kind.value));
    const found = new Set(ofKind.filter((row) => row.dataset.text.includes(wanted)));
    for (const row of mistakes) row.hidden = !found.has(row);
    const all = Number(kind.selectedOptions[0].dataset.count);
    count.value = `${found.size} of ${all}`;
    if (ofKind.length < all) count.value += `, of which this page holds ${ofKind.length}`;
  };
  filters.addEventListener("input", () => {
    history.replaceState({ kind: kind.value, words: words.value }, "");
    apply();
  });
  // After Back, the browser puts values in the fields without an input event.
  addEventListener("pageshow", () => {
    if (history.state) [kind.value, words.value] = [history.state.kind, history.state.words];
    setTimeout(apply);
  });
  filters.hidden = false;
  apply();
}

for (const link of document.querySelectorAll('a[href^="#helper-"]')) {
  link.addEventListener("click", () => (document.getElementById("helpers").open = true));
}

for (const best of document.querySelectorAll(".node.best")) {
  const frame = best.closest(".scroll");
  const overhang = best.getBoundingClientRect().right - frame.getBoundingClientRect().right;
  frame.scrollLeft = Math.max(0, overhang + 16);
}
