// A file's rows, a page at a time, with a filter and sorting. Picking one runs the panel named `picks`.

const PAGE_ROWS = 10;
const VERDICTS = ["Needs a person", "Toxic", "Unsure", "Not toxic", "Not scored"];
const collator = new Intl.Collator();
// Each gives the order of the first click. Rows without a score come last.
const ORDERS = {
  row: (one, other) => one.position - other.position,
  verdict: (one, other) =>
    VERDICTS.indexOf(one.verdict) - VERDICTS.indexOf(other.verdict) || collator.compare(one.concept, other.concept),
  toxicity: (one, other) => (other.toxicity ?? -1) - (one.toxicity ?? -1),
  text: (one, other) => collator.compare(one.text, other.text),
};

class Table extends HTMLElement {
  #rows;
  #order = "row";
  #reversed = false;
  #page = 0;
  #picked;

  connectedCallback() {
    this.#rows = JSON.parse(this.querySelector(":scope > script").textContent);
    this.querySelector("input").oninput = () => this.#show(0);
    for (const heading of this.querySelectorAll("th button")) heading.onclick = () => this.#sort(heading.value);
    for (const turn of this.querySelectorAll("nav button")) turn.onclick = () => this.#show(this.#page + +turn.value);
    this.#beside("back").onclick = () => this.#return();
    this.#show(0);
  }

  #beside(part) {
    return document.getElementById(`${this.getAttribute("picks")}-${part}`);
  }

  #sort(order) {
    this.#reversed = order === this.#order && !this.#reversed;
    this.#order = order;
    this.#show(0);
  }

  #matching() {
    const wanted = this.querySelector("input").value.trim().toLowerCase();
    // A verdict must match from its start, or "toxic" would find "Not toxic".
    const matches = ({ verdict, concept, text }) =>
      verdict.toLowerCase().startsWith(wanted) || concept?.includes(wanted) || text.toLowerCase().includes(wanted);
    const sign = this.#reversed ? -1 : 1;
    return this.#rows.filter(matches).sort((one, other) => sign * ORDERS[this.#order](one, other));
  }

  #show(page) {
    const rows = this.#matching();
    const lastPage = Math.max(0, Math.ceil(rows.length / PAGE_ROWS) - 1);
    this.#page = Math.min(Math.max(page, 0), lastPage);
    const first = this.#page * PAGE_ROWS;
    const shown = rows.slice(first, first + PAGE_ROWS);
    this.querySelector("tbody").replaceChildren(...shown.map((row) => this.#line(row)));

    const [from, to, all] = [first + 1, first + shown.length, rows.length].map((count) => count.toLocaleString("en"));
    this.querySelector("nav [role=status]").textContent = rows.length ? `${from} to ${to} of ${all}` : "No row matches.";
    const [previous, next] = this.querySelectorAll("nav button");
    previous.ariaDisabled = this.#page === 0; // Not `disabled`, which would drop the keyboard's focus.
    next.ariaDisabled = this.#page === lastPage;
    const descending = this.#reversed !== (this.#order === "toxicity");
    for (const heading of this.querySelectorAll("th button")) {
      heading.parentElement.ariaSort = heading.value !== this.#order ? null : descending ? "descending" : "ascending";
    }
  }

  #line(row) {
    const line = this.querySelector("template").content.firstElementChild.cloneNode(true);
    const cells = { ...row, toxicity: row.toxicity?.toFixed(2) };
    for (const cell of line.querySelectorAll("[data-shows]")) cell.textContent = cells[cell.dataset.shows] ?? "";
    line.dataset.verdict = row.verdict;
    line.ariaCurrent = row === this.#picked;
    line.querySelector("button").disabled = row.toxicity === null;
    if (row.toxicity !== null) line.onclick = () => this.#pick(row, line);
    return line;
  }

  #pick(row, line) {
    this.#picked = row;
    for (const other of line.parentElement.children) other.ariaCurrent = other === line;
    this.#beside("panel").start({ row: row.row, sheet: row.sheet, text: row.text });
    this.#beside("back").focus({ preventScroll: true }); // It is hidden, and takes no focus, if the card is alongside.
  }

  #return() {
    const place = this.querySelector("[aria-current=true] button") ?? this.querySelector("th button");
    place.focus({ preventScroll: true });
    place.scrollIntoView({ block: "center" });
  }
}

customElements.define("cx-table", Table);
