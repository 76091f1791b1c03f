// Search, filter and sorting. Each is also applied to a page that has just been fetched, before it takes
// the place of the open one, so that an update changes nothing that the reader chose.
"use strict";

(() => {
  let order = null; // { column, descending }

  const form = () => document.querySelector("#find[data-here]");
  const known = new WeakMap(); // each row's words

  // Letters and digits part, so that NY22 is ny and 22.
  function wordsOf(text) {
    const plain = text.normalize("NFKD").replace(/[\p{M}'’.]/gu, "").toLowerCase();
    return (plain.match(/\p{L}+|\d+/gu) ?? []).map((word) => word.replace(/^0+(?=\d)/, "").replace(/^saint$/, "st"));
  }

  // A word may be the start of one, but District 1 is not District 12, nor St Paul the State Senate.
  function fits(row, section, words, only) {
    if (only && !row.dataset.is?.split(" ").includes(only)) return false;
    if (!words.length) return true;
    const text = `${section.dataset.section} ${row.dataset.find} ${row.querySelector("a").textContent} ${row.querySelector(":scope > small")?.textContent ?? ""}`;
    if (known.get(row)?.text !== text) known.set(row, { text, words: wordsOf(text) });
    const own = known.get(row).words;
    return words.every((word, at) => (/\d/.test(word) || (word.length < 3 && at < words.length - 1) ? own.includes(word) : own.some((each) => each.startsWith(word))));
  }

  function filter(page) {
    if (!form() || !page.getElementById("find")) return;
    const [words, only] = [wordsOf(form().elements.q.value), form().elements.only?.value];
    const isAsked = Boolean(words.length || only);
    let found = 0;
    for (const section of page.querySelectorAll("[data-section]")) {
      const before = found;
      for (const row of section.querySelectorAll("[data-find]")) found += !(row.hidden = !fits(row, section, words, only));
      for (const part of section.querySelectorAll("table, details")) part.hidden = !part.querySelector("[data-find]:not([hidden])");
      section.hidden = found === before;
      if (page === document && isAsked) section.querySelector("details")?.setAttribute("open", "");
    }
    for (const part of page.querySelectorAll("[data-unsearched]")) part.hidden = isAsked;
    const told = isAsked ? {{ _("Races found: {number}", number="#")|tojson }}.replace("#", found.toLocaleString(document.documentElement.lang)) : "";
    if (form().querySelector("output").value !== told) form().querySelector("output").value = told;
    const wider = form().querySelector("[data-wider]");
    if (wider) Object.assign(wider, { hidden: !words.length, search: new URLSearchParams({ q: form().elements.q.value }) });
  }

  // The search lives in the address, so that Back, a reload and a shared link all show the same rows.
  function remember() {
    const asked = new URLSearchParams([...new FormData(form())].filter(([, value]) => value)).toString();
    history.replaceState(null, "", asked ? `?${asked}` : location.pathname);
  }

  function recall() {
    if (!form()) return;
    const asked = new URLSearchParams(location.search);
    for (const field of form().querySelectorAll("[name]")) Object.assign(field, { hidden: false, value: asked.get(field.name) ?? "" });
    form().querySelector("button").hidden = true;
  }

  function sort(page) {
    const table = page.querySelector("[data-sortable]");
    if (!table) return;
    [...table.tHead.rows[0].cells].forEach((heading, column) => {
      if (!heading.querySelector("button")) {
        heading.replaceChildren(Object.assign(page.createElement("button"), { textContent: heading.textContent }));
      }
      heading.removeAttribute("aria-sort");
      if (order?.column === column) heading.setAttribute("aria-sort", order.descending ? "descending" : "ascending");
    });
    if (!order || order.column >= table.tHead.rows[0].cells.length) return;
    const rows = [...table.tBodies[0].rows].sort((one, other) => {
      const [a, b] = (order.descending ? [other, one] : [one, other]).map((row) => row.cells[order.column]);
      return a.dataset.sort - b.dataset.sort || a.textContent.localeCompare(b.textContent, document.documentElement.lang, { numeric: true });
    });
    table.tBodies[0].replaceChildren(...rows);
  }

  function apply(page) {
    for (const code of page.querySelectorAll("[data-snippet]")) {
      code.textContent = code.textContent.replace(/(<\w+ src=")([^"]*)/g, (_, start, file) => start + new URL(file, location));
    }
    filter(page);
    sort(page);
  }

  document.addEventListener("input", (event) => form()?.contains(event.target) && [filter(document), remember()]);
  document.addEventListener("submit", (event) => event.target === form() && event.preventDefault());
  document.addEventListener("click", (event) => {
    const heading = event.target.closest("[data-sortable] thead th");
    if (!heading) return;
    const column = heading.cellIndex;
    order = { column, descending: order?.column === column ? !order.descending : column > 0 };
    sort(document);
  });
  document.addEventListener("forecaster:fresh", (event) => apply(event.detail));
  window.addEventListener("pageshow", () => [recall(), apply(document)]); // over what the browser has put back
  recall();
  apply(document);
})();
