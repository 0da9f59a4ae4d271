// The form, as the server takes it.

import { equationsLacking, equationTexts } from "./equations.js";
import { formulaText, groupingOf, lacking } from "./formula.js";
import { labelOf, scopeOf } from "./questions.js";
import { filesOf, filled, needsData, optionsOf, state, valuesOf } from "./state.js";

/** For the account of the columns, which covers every row. */
export const tableRequest = () => ({
  files: { data: state.file },
  values: filled({ ...state.work.reading, where: null }),
});

/** Either {request}, or {lacks}: what the user must still do, as the end of a sentence. */
export function analysisRequest() {
  const { command, formula, equations, reading, plan } = state.work;
  if (!command) return { lacks: "choose a question" };
  if (needsData(command) && !state.file) return { lacks: "open a data file" };
  const files = filled({ ...filesOf(command), data: needsData(command) && state.file });
  if (command === "plan") return { request: { plan: plan.text, files } };

  const [options, entered] = [optionsOf(command), valuesOf(command)];
  const applicable = options.filter((option) => scopeOf(option, options).applies(entered));
  let values = Object.fromEntries(
    applicable.map(({ name, reading: shared }) => [name, (shared ? reading : entered)[name]]),
  );
  let lacks;
  if (command === "regress") {
    lacks = lacking(formula);
    if (!lacks) values = { ...values, formula: formulaText(formula), ...groupingOf(formula) };
  } else if (command === "path") {
    lacks = equationsLacking(equations);
    values.equations = equationTexts(equations);
  }
  values = filled(values);
  const absent = options.find(({ name, required }) => required && !(name in values || name in files));
  lacks ??= absent && `fill in “${labelOf(absent.name)}”`;
  return lacks ? { lacks } : { request: { command, values, files } };
}
