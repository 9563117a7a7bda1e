// Every element is built here, and text only ever becomes a text node. So no name or reply can be markup.
function element(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "rect", "line", "polyline"].includes(tag);
  const made = isSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== false && value !== null) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children.flat(Infinity).filter((child) => child !== null && child !== false && child !== ""));
  return made;
}

const linkAs = (attributes, changes, ...children) => Object.assign(element("a", { href: linkWith(changes), ...attributes }, children), { changes });
const link = (changes, ...children) => linkAs({}, changes, children);
const small = (text, style = null) => element("small", { class: style }, text);
const quiet = (...children) => element("p", { class: "quiet" }, children);
const warning = (...children) => element("p", { class: "warning" }, children);

// As the tables print it: without the noise of sums, an exact half goes to the even digit, and zero has no sign.
function fixed(value, { digits }) {
  if (value === null) return "";
  const clean = Number(value.toFixed(7));
  const isHalf = Math.abs(clean * 2 ** (digits + 1)) % 2 === 1;
  const rounded = isHalf ? (2 * Math.round((clean * 10 ** digits) / 2)) / 10 ** digits : Number(clean.toFixed(digits));
  return rounded.toFixed(digits);
}

const signed = (value, metric) => (fixed(value, metric) > 0 ? "+" : "") + fixed(value, metric);
const mean = (values) => (values.length ? values.reduce((sum, value) => sum + value) / values.length : null);

function table(attributes, headers, rows) {
  const head = element("thead", {}, element("tr", {}, headers));
  return element("div", { class: "scroll" }, element("table", attributes, head, element("tbody", {}, rows)));
}

function sortableHeader(key, label, isAscending, attributes = {}) {
  return element("th", { "data-key": key, "data-ascending": isAscending, ...attributes }, element("button", {}, label));
}

const valueCell = (value, ...children) => element("td", { "data-value": value ?? "" }, children);
