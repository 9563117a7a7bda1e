// All that a page shows follows from the part of its address after #, so Back and a copied link both restore it.
const address = () => new URLSearchParams(location.hash.slice(1));

// A link to this page with some keys changed. An empty value removes its key, and a list repeats it.
function linkWith(changes) {
  const changed = address();
  for (const [key, value] of Object.entries(changes)) {
    changed.delete(key);
    for (const each of [value].flat()) if (each !== "" && each !== null) changed.append(key, each);
  }
  return `#${changed}`;
}

// Without drawing the page again, and without a new entry in the history. The page's own links keep up.
function remember(changes) {
  history.replaceState(null, "", linkWith(changes));
  for (const each of [...document.links]) if (each.changes) each.href = linkWith(each.changes);
}
