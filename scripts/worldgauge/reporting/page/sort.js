// A click sorts best first, and another reverses. Cells without a value stay at the bottom either way.
for (const header of document.querySelectorAll("table.sortable th")) {
  header.addEventListener("click", () => {
    const body = header.closest("table").tBodies[0];
    const current = header.getAttribute("aria-sort");
    const ascending = current ? current === "descending" : "ascending" in header.dataset;
    for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const collator = new Intl.Collator(undefined, { numeric: true });
    const compare = header.classList.contains("name") ? collator.compare : (a, b) => a - b;
    const rows = [...body.rows].map((row) => [row.cells[header.cellIndex].dataset.value, row]);
    rows.sort(([a], [b]) => !a - !b || (ascending ? 1 : -1) * compare(a, b));
    body.replaceChildren(...rows.map(([, row]) => row));
  });
}
