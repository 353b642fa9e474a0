// The filtered, sorted list. Only the rows in sight exist as elements, so its length costs nothing.
import { badge, element, pictureUrl } from "./dom.js";

const ROW_PX = 60;
const SEVERITIES = ["critical", "high", "medium", "low", null];
const STATES = { unreviewed: "to review", confirmed: "✓ confirmed", rejected: "✕ rejected", unflagged: "", sound: "✓ sound" };

const compareText = new Intl.Collator(undefined, { numeric: true }).compare;
const byRank = (ranks, field) => (a, b) => ranks.indexOf(a[field]) - ranks.indexOf(b[field]);
const ORDERS = {
  severity: byRank(SEVERITIES, "severity"),
  tower: (a, b) => !a.tower - !b.tower || compareText(a.tower ?? "", b.tower ?? ""),
  defect: (a, b) => compareText(a.text, b.text),
  state: byRank(Object.keys(STATES), "state"),
  score: (a, b) => b.score - a.score,
  time: (a, b) => compareText(a.time ?? "", b.time ?? ""),
};

export class StringList {
  selected = null;
  // Each string as it was when it entered the list. A decision thus neither moves nor hides its row.
  #entries = [];
  #rows = new Map();

  constructor(box, filters, strings, onPick) {
    Object.assign(this, { box, filters, strings, onPick });
    box.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(box);
  }

  get ids() {
    return this.#entries.map((entry) => entry.id);
  }

  neighbour(step) {
    return this.#entries[this.#entries.findIndex((entry) => entry.id === this.selected) + step]?.id;
  }

  refilter() {
    this.#entries = [];
    this.box.scrollTop = 0;
    this.update([...this.strings.values()]);
  }

  update(changed) {
    const { state, severity, defect, tower, order } = Object.fromEntries(new FormData(this.filters));
    const [listed, name] = [new Set(this.ids), tower.trim().toLowerCase()];
    const matches = (string) =>
      (!state || state.split(" ").includes(string.state)) &&
      (!severity || string.severity === severity) &&
      (!defect || string.defects.includes(defect)) &&
      (string.tower ?? "no tower").toLowerCase().includes(name);
    const added = changed.filter((string) => !listed.has(string.id) && matches(string));
    this.#entries = this.#entries.filter((entry) => this.strings.has(entry.id)).concat(added);
    if (added.length) this.#entries.sort((a, b) => ORDERS[order](a, b) || ORDERS.tower(a, b));
    this.draw();
  }

  select(id) {
    this.selected = id;
    const top = this.ids.indexOf(id) * ROW_PX;
    const lowest = top + 2 * ROW_PX - this.box.clientHeight;
    if (top >= 0) this.box.scrollTop = Math.min(top, Math.max(this.box.scrollTop, lowest));
    this.draw();
  }

  draw() {
    const sheet = this.box.firstElementChild;
    sheet.style.height = `${this.#entries.length * ROW_PX}px`;
    const first = Math.floor(this.box.scrollTop / ROW_PX);
    const inSight = this.#entries.slice(first, first + Math.ceil(this.box.clientHeight / ROW_PX) + 1);
    const strings = inSight.map((entry) => this.strings.get(entry.id));
    this.#rows = new Map(strings.map((string) => [string, this.#rows.get(string) ?? this.#row(string)]));
    strings.forEach((string, index) => {
      const row = this.#rows.get(string);
      row.style.top = `${(first + index) * ROW_PX}px`;
      row.setAttribute("aria-selected", string.id === this.selected);
    });
    sheet.replaceChildren(...this.#rows.values());
  }

  #row(string) {
    return element(
      "div",
      { className: `row ${string.state}`, role: "option", onpointerdown: () => this.onPick(string.id) },
      string.crop ? element("img", { src: pictureUrl(string.crop), alt: "" }) : element("span"),
      element("b", {}, string.tower ?? "No tower"),
      string.severity ? badge(string.severity) : element("span"),
      element("span", {}, string.text),
      element("small", { className: `soft ${string.state}` }, STATES[string.state]),
    );
  }
}
