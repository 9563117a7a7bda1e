// A click sorts best first, and another reverses. Cells without a value stay at the bottom either way.
const byText = new Intl.Collator(undefined, { numeric: true }).compare;

// The tab keeps each table's order too, since a link from another page, or a jump within this one, does not carry it.
function inStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null; // a browser that blocks storage still has the address
  }
}

function savedOrder(table) {
  const saved = address().get(`sort-${table}`) ?? inStorage((storage) => storage.getItem(`${location.pathname} ${table}`));
  const [, key, way] = saved?.match(/^(.*)\.(up|down)$/) ?? [];
  return way ? { key, isAscending: way === "up" } : null;
}

function saveOrder(table, key, isAscending) {
  const order = `${key}.${isAscending ? "up" : "down"}`;
  remember({ [`sort-${table}`]: order });
  inStorage((storage) => storage.setItem(`${location.pathname} ${table}`, order));
}

// The one order of tables and of "the next case". Equal items stay as they are given.
function sorted(items, valueOf, isAscending, isText) {
  const pairs = items.map((item) => [String(valueOf(item) ?? ""), item]);
  const compare = isText || pairs.some(([value]) => Number.isNaN(Number(value))) ? byText : (a, b) => a - b;
  pairs.sort(([a], [b]) => !a - !b || (isAscending ? 1 : -1) * compare(a, b));
  return pairs.map(([, item]) => item);
}

function makeSortable(root) {
  for (const table of root.querySelectorAll("table.sortable")) {
    const [rows, saved] = [[...table.tBodies[0].rows], savedOrder(table.id)];
    for (const header of table.querySelectorAll("th[data-key]")) {
      header.addEventListener("click", () => {
        const current = header.getAttribute("aria-sort");
        const isAscending = current ? current === "descending" : "ascending" in header.dataset;
        sortBy(header, rows, isAscending);
        saveOrder(table.id, header.dataset.key, isAscending);
      });
      if (saved?.key === header.dataset.key) sortBy(header, rows, saved.isAscending);
    }
  }
}

function sortBy(header, rows, isAscending) {
  for (const other of header.parentElement.children) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
  const valueOf = (row) => row.cells[header.cellIndex].dataset.value;
  header.closest("table").tBodies[0].replaceChildren(...sorted(rows, valueOf, isAscending, header.classList.contains("name")));
}
