// A data file is a script that calls `receive`, since a page that is opened from disk may not fetch JSON.
const loaded = new Map();
const receive = (name, value) => loaded.set(name, value);

function load(name) {
  if (loaded.has(name)) return Promise.resolve(loaded.get(name));
  const source = `${document.getElementById("view").dataset.folder}/${name}.js`;
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error(`${source} is missing or damaged. Copy the report's whole folder, or make it again.`));
    const finish = () => (loaded.has(name) ? resolve(loaded.get(name)) : fail());
    document.head.append(element("script", { src: source, onload: finish, onerror: fail }));
  });
}
