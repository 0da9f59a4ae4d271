// Which field a refusal belongs beside, and its words with the page's names for the options.

import { button, h } from "./dom.js";
import { GROUPING_OPTIONS } from "./formula.js";
import { labelOf } from "./questions.js";
import { columns, isEmpty, readingOptions, state } from "./state.js";

const FLAG = /--([a-z][a-z-]*[a-z]|[a-z])/g;

const fields = () => [...document.querySelectorAll(".side [data-field]")];
const optionOf = (flag) => flag.replaceAll("-", "_");
const shownField = (name) =>
  fields().find((field) => field.dataset.field === name && !field.closest("[hidden]"));
const fieldNamed = (name) =>
  shownField(name) ?? (GROUPING_OPTIONS.includes(name) ? shownField("sharing") : undefined);

/** Whether the text has the name as a word of its own. */
function mentions(text, name) {
  const escaped = name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return text.includes(name) && new RegExp(`(?<![\\p{L}\\d_-])${escaped}(?![\\p{L}\\d_])`, "u").test(text);
}

export function placeRefusal(message) {
  const flagged = [...message.matchAll(FLAG)].map(([, flag]) => fieldNamed(optionOf(flag))).filter(Boolean);
  const touched = fieldNamed(state.touched);
  const holding = fields().filter(
    (field) =>
      !field.closest("[hidden]") &&
      [field.entered()]
        .flat()
        .some((value) => typeof value === "string" && value && mentions(message, value)),
  );
  const field =
    flagged.find((one) => one === touched) ??
    flagged.find((one) => !one.closest("details")) ??
    holding.find((one) => one === touched) ??
    flagged.find((one) => !isEmpty(one.entered()) && !one.closest(".reading")) ??
    holding.find((one) => !one.closest(".reading")) ??
    flagged[0] ??
    touched;
  if (field) reveal(field);
  requestAnimationFrame(() => field?.querySelector(".refusal")?.scrollIntoView({ block: "nearest" }));
  return { message, field: field?.dataset.field };
}

/** The refusal that is in force, if any. */
export const currentRefusal = () =>
  state.tableRefusal ?? (state.answer.kind === "refusal" ? state.answer : null);

/** The column whose reading a refusal asks to change. */
export function columnInQuestion(message) {
  if (!readingOptions().some(({ flag, many }) => many && message.includes(flag))) return undefined;
  const named = columns().filter(({ name }) => mentions(message, name));
  return (
    named.find(({ problem }) => problem === message) ??
    named.find(({ name }) => message.includes(`'${name}'`))
  );
}

function reveal(field) {
  field.closest("details")?.setAttribute("open", "");
}

export function goTo(name) {
  const field = fieldNamed(name);
  document.querySelector("dialog[open]")?.close();
  if (!field) return;
  reveal(field);
  field.scrollIntoView({ block: "center" });
  field.querySelector("input, select, textarea, button").focus({ preventScroll: true });
}

/** The text, with each option that has a field as a link to it. */
export function linked(text, wording = (name) => `“${labelOf(name)}”`) {
  return text.split(FLAG).map((part, place) => {
    if (place % 2 === 0) return part;
    const name = optionOf(part);
    return fieldNamed(name)
      ? button(wording(name, part), () => goTo(name), { className: "link" })
      : `--${part}`;
  });
}

export const withLabels = (text) => text.replace(FLAG, (_, flag) => `“${labelOf(optionOf(flag))}”`);

export const refusalText = (message, ...more) => h("p", { className: "refusal" }, linked(message), more);
