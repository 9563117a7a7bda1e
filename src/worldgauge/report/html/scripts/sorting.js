// A click sorts best first, and another reverses. Cells without a value stay at the bottom either way.
function makeSortable(root) {
  for (const table of root.querySelectorAll("table.sortable")) {
    const key = `sort-${table.id}`;
    for (const header of table.querySelectorAll("th[data-key]")) {
      header.addEventListener("click", () => {
        const current = header.getAttribute("aria-sort");
        const isAscending = current ? current === "descending" : "ascending" in header.dataset;
        sortBy(header, isAscending);
        remember({ [key]: `${header.dataset.key}.${isAscending ? "up" : "down"}` });
      });
      const saved = address().get(key);
      if (saved === `${header.dataset.key}.up` || saved === `${header.dataset.key}.down`) sortBy(header, saved.endsWith(".up"));
    }
  }
}

function sortBy(header, isAscending) {
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
  const body = header.closest("table").tBodies[0];
  const rows = [...body.rows].map((row) => [row.cells[header.cellIndex].dataset.value, row]);
  const isText = header.classList.contains("name") || rows.some(([value]) => Number.isNaN(Number(value)));
  const compare = isText ? new Intl.Collator(undefined, { numeric: true }).compare : (a, b) => a - b;
  rows.sort(([a], [b]) => !a - !b || (isAscending ? 1 : -1) * compare(a, b));
  body.replaceChildren(...rows.map(([, row]) => row));
}
