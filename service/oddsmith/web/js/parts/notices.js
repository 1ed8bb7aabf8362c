// Errors, beside the field and at the place that caused them; and warnings.

import { el } from "../dom.js";

const CONTEXT = 24;

/**
 * Replace the form's errors. Beside the API's members, a problem may have `field`; and `text`, the expression
 * that `position` counts in, where that is not all of the field.
 */
export function showProblems(form, problems) {
  for (const notice of form.querySelectorAll(".notice")) notice.remove();
  for (const field of form.querySelectorAll("[aria-invalid]")) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
  problems.forEach((problem, place) =>
    show(form, problem, `${form.parentNode.dataset.view}-problem-${place}`),
  );
}

function show(form, problem, id) {
  const field = problem.field ?? fieldOf(form, problem);
  const place = field && problem.position != null && marked(problem.text ?? field.value, problem.position);
  const notice = el("p", { id, class: "notice error", role: "alert" }, place, problem.detail);
  if (!field) return form.append(notice);
  field.setAttribute("aria-invalid", true);
  field.setAttribute("aria-describedby", id);
  const label = field.closest("label");
  (label?.closest(".pair") ?? label ?? field).after(notice);
}

/** A notice for each different warning in these answers. */
export function warnings(...answers) {
  const messages = answers.flatMap((answer) => answer?.warnings ?? []).map((warning) => warning.message);
  return [...new Set(messages)].map((message) => el("p", { class: "notice", role: "status" }, message));
}

function fieldOf(form, { parameter = "" }) {
  return form.querySelector(`[name="${CSS.escape(parameter.split(".")[0])}"]:enabled:not([type=hidden])`);
}

function marked(text, position) {
  const characters = [...text]; // positions count code points
  const before = (position > CONTEXT ? "…" : "") + characters.slice(0, position).slice(-CONTEXT).join("");
  const rest = characters.slice(position + 1);
  const after = rest.slice(0, CONTEXT).join("") + (rest.length > CONTEXT ? "…" : "");
  return el("code", {}, before, el("mark", {}, characters[position] ?? "\u00a0"), after);
}
