import { announce, byId, element } from "./dom.js";

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

/** A search box over a model's languages, and the ones that were chosen. */
export class Candidates {
  languages = new Map();
  #chosen = new Set();
  #matches = [];
  #active = 0;
  #input = byId("search");
  #list = byId("matches");

  constructor() {
    this.#input.addEventListener("input", () => this.#search());
    this.#input.addEventListener("click", () => this.#search());
    this.#input.addEventListener("blur", () => this.#show([]));
    this.#input.addEventListener("keydown", (event) => this.#onKey(event));
    // Otherwise the box would lose the focus, and close the list, before the click.
    this.#list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  get codes() {
    return [...this.#chosen].join(",");
  }

  offer(languages) {
    this.languages = new Map(languages.map((language) => [language.code, language]));
    this.#chosen = new Set([...this.#chosen].filter((code) => this.languages.has(code)));
    this.#input.placeholder = `Search ${languages.length} languages`;
    this.#showChosen();
  }

  #search() {
    const typed = plain(this.#input.value);
    const rank = ({ code, name, own_name }) => {
      const names = [name, own_name].map(plain);
      return [plain(code) === typed, names.some((one) => one.startsWith(typed)), names.some((one) => one.includes(typed))].indexOf(true);
    };
    const found = [...this.languages.values()].filter((one) => !this.#chosen.has(one.code) && rank(one) >= 0);
    this.#show(found.sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name)));
    if (!found.length) announce("No language matches.");
  }

  #show(matches, active = 0) {
    [this.#matches, this.#active] = [matches, active];
    const rows = matches.map(({ code, name, own_name }, index) =>
      element(
        "li",
        { id: `match-${index}`, role: "option", ariaSelected: String(index === active), onclick: () => this.#add(code) },
        name,
        element("bdi", { lang: code }, own_name === name ? "" : own_name),
      ),
    );
    this.#list.replaceChildren(...rows);
    this.#list.hidden = !rows.length;
    this.#input.ariaExpanded = String(rows.length > 0);
    this.#input.setAttribute("aria-activedescendant", rows[active]?.id ?? "");
    rows[active]?.scrollIntoView({ block: "nearest" });
  }

  #onKey(event) {
    const [count, step] = [this.#matches.length, { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (step && count) this.#show(this.#matches, (this.#active + step + count) % count);
    else if (step) this.#search();
    else if (event.key === "Enter" && count) this.#add(this.#matches[this.#active].code);
    else if (event.key === "Escape") this.#show([]);
    else return;
    event.preventDefault();
  }

  #add(code) {
    this.#chosen.add(code);
    this.#input.value = "";
    this.#show([]);
    this.#showChosen();
    announce(`${this.languages.get(code).name} added.`);
  }

  #showChosen() {
    const chips = [...this.#chosen].map((code) => {
      const { name } = this.languages.get(code);
      const onclick = () => {
        this.#chosen.delete(code);
        this.#showChosen();
        this.#input.focus();
      };
      return element("li", {}, element("button", { type: "button", className: "chip", ariaLabel: `Remove ${name}`, onclick }, `${name} ×`));
    });
    byId("chosen").replaceChildren(...chips);
  }
}
