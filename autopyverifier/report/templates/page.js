const filters = document.getElementById("filters");
if (filters) {
  const [kind, words, count] = ["kind", "words", "count"].map((id) => document.getElementById(id));
  const mistakes = [...document.querySelectorAll(".mistake")];
  const apply = () => {
    const wanted = words.value.trim().toLowerCase();
    for (const mistake of mistakes) {
      const isKind = !kind.value || mistake.classList.contains(kind.value);
      mistake.hidden = !isKind || !mistake.textContent.toLowerCase().includes(wanted);
    }
    count.value = `${mistakes.filter((mistake) => !mistake.hidden).length} of ${mistakes.length}`;
  };
  filters.addEventListener("input", apply);
  filters.hidden = false;
  apply();
}
