// What every view shares: a form that is mirrored in the address, and results that follow it as it is typed.

import { Refusal } from "./api.js";
import { el, present } from "./dom.js";
import { showProblems } from "./parts/notices.js";

const TYPING_PAUSE_MS = 130;

/**
 * A view's definition has:
 * - `name`, which is its section's `data-view` and its place in the address;
 * - `draw({fields, form, problems, signal})`, which gives the results' elements, or throws a Refusal. It adds
 *   to `problems` those that spare the rest of the results;
 * - optionally `presets`, as {label: fields};
 * - optionally `setUp(section)`, called once, and `prepare(form, params)`, called before a link is restored.
 */
export class View {
  #definition;
  #section;
  #tab;
  #form;
  #results;
  #timer;
  #pending;

  constructor(definition) {
    this.name = definition.name;
    this.#definition = definition;
    this.#section = document.querySelector(`section[data-view="${this.name}"]`);
    this.#tab = document.querySelector(`a[data-view="${this.name}"]`);
    this.#form = this.#section.querySelector("form");
    this.#results = this.#section.querySelector(".results");
    for (const [name, value] of Object.entries({
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: false,
    })) {
      this.#form.setAttribute(name, value);
    }
    this.#form.onsubmit = (event) => event.preventDefault();
    this.#form.oninput = () => this.#changed(TYPING_PAUSE_MS);
    for (const [label, fields] of Object.entries(definition.presets ?? {})) {
      const pairs = Object.entries(fields).flatMap(([name, value]) =>
        [value].flat().map((each) => [name, each]),
      );
      this.#section.querySelector(".presets").append(el("a", { href: this.#link(pairs) }, label));
    }
    definition.setUp?.(this.#section);
  }

  show(params) {
    this.#section.hidden = false;
    this.#tab.setAttribute("aria-current", "page");
    document.title = `${this.#tab.textContent} · Oddsmith`;
    this.#restore(params);
    this.#changed(0);
    const opened = this.#link(params);
    this.#section
      .querySelector(`.presets a[href="${CSS.escape(opened)}"]`)
      ?.setAttribute("aria-current", true);
  }

  hide() {
    this.#cancel();
    this.#section.hidden = true;
    this.#tab.removeAttribute("aria-current");
  }

  #link(params) {
    return `#${this.name}?${new URLSearchParams(params)}`;
  }

  #restore(params) {
    this.#definition.prepare?.(this.#form, params);
    this.#form.reset();
    const unused = new Map([...params.keys()].map((name) => [name, params.getAll(name)]));
    for (const field of this.#form.querySelectorAll("[name]")) {
      if (!params.has(field.name)) continue;
      if (field.type === "checkbox") field.checked = true;
      else if (field.type === "radio") field.checked ||= field.value === params.get(field.name);
      else field.value = unused.get(field.name).shift() ?? "";
    }
  }

  #cancel() {
    clearTimeout(this.#timer);
    this.#pending?.abort();
  }

  #changed(pause) {
    this.#cancel();
    for (const group of this.#form.querySelectorAll("[data-kind]")) {
      group.hidden = group.disabled = !group.dataset.kind.split(" ").includes(this.#form.elements.kind.value);
    }
    this.#section.querySelector(".presets [aria-current]")?.removeAttribute("aria-current");
    this.#results.setAttribute("aria-busy", true);
    this.#timer = setTimeout(() => this.#refresh(), pause);
  }

  async #refresh() {
    const { signal } = (this.#pending = new AbortController());
    const form = this.#form;
    const entries = [...new FormData(form)];
    // The tab keeps the link too, so that coming back finds the view as it was left.
    history.replaceState(null, "", (this.#tab.href = this.#link(entries)));
    const fields = Object.fromEntries(entries.map(([name, value]) => [name, value.trim() && value]));
    const problems = [];
    let results;
    try {
      results = await this.#definition.draw({ fields, form, problems, signal });
    } catch (failure) {
      if (failure instanceof Refusal) problems.push(failure.problem);
      else if (!signal.aborted) throw failure;
    }
    if (signal.aborted) return;
    showProblems(form, problems);
    if (results) this.#results.replaceChildren(...present(results));
    this.#results.classList.toggle("stale", !results);
    this.#results.setAttribute("aria-busy", false);
  }
}
