// Moving a model between typed text and the lists, without changing what it means.

import { ask } from "./api.js";
import { equationTexts, fromParsedEquations } from "./equations.js";
import { formulaText, fromParsed, GROUPING_OPTIONS, groupingOf } from "./formula.js";
import { tableRequest } from "./request.js";
import { state, valuesOf } from "./state.js";

const parsed = (formulas) => ask("formulas", { ...tableRequest(), formulas }).catch(() => [null]);

export function typeFormula() {
  const parts = state.work.formula;
  if (parts.sharing !== "none" && !parts.group) {
    state.notice = "No column says which rows belong together. Add (1 | id) or strata(set) to the formula.";
  }
  Object.assign(valuesOf("regress"), groupingOf(parts));
  parts.typed = parts.outcome.column ? formulaText(parts) : "";
}

/** Whether the lists could take the typed formula over. */
export async function listFormula() {
  const [work, values] = [state.work, valuesOf("regress")];
  const text = work.formula.typed;
  const parts = text.trim()
    ? fromParsed((await parsed([text]))[0], values)
    : { ...work.formula, typed: null };
  if (!parts || work.formula.typed !== text) return false;
  work.formula = parts;
  GROUPING_OPTIONS.forEach((name) => delete values[name]);
  return true;
}

export function typeEquations() {
  state.work.equations.typed = equationTexts(state.work.equations).join("\n");
}

export async function listEquations() {
  const { work } = state;
  const [text, lines] = [work.equations.typed, equationTexts(work.equations)];
  const lists = lines.length ? fromParsedEquations(await parsed(lines)) : { ...work.equations, typed: null };
  if (!lists || work.equations.typed !== text) return false;
  work.equations = lists;
  return true;
}
