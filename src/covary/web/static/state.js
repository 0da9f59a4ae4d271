// All that the page knows. It lives in this tab alone, and is never stored.

import { sync } from "./dom.js";
import { newFormula } from "./formula.js";
import { newEquations } from "./equations.js";

/** What the user has entered about one data file. */
export const newWork = () => ({
  command: null,
  values: {}, // by command, then by option
  reading: {},
  files: {}, // further uploads, by command, then by option
  formula: newFormula(),
  equations: newEquations(),
  plan: null, // one that runs as it stands
});

export const state = {
  catalogue: null,
  file: null,
  isDemo: false,
  table: null, // the server's account of the file's columns
  tableRefusal: null,
  work: newWork(),
  awaitedPlan: null, // one whose own data file is not open
  view: "data",
  notice: "",
  touched: null, // the field that was last used
  answer: { kind: "none" }, // or incomplete, report, refusal, stopped
  isBusy: false, // the answer is about to be replaced
  progress: null,
};

export const changes = new EventTarget();

export function update(values) {
  Object.assign(state, values);
  sync();
}

/** Say that the form has changed. While keys are being typed, the analysis waits for a pause. */
export function changed(isTyping = false) {
  changes.dispatchEvent(new CustomEvent("change", { detail: { isTyping } }));
  sync();
}

/** One entry of an object, as a control reads and writes it. */
export const bind = (owner, key, after = () => {}) => ({
  get: () => owner[key],
  set(value, isTyping) {
    owner[key] = value;
    after(value);
    changed(isTyping);
  },
});

export const valuesOf = (command) => (state.work.values[command] ??= {});
export const filesOf = (command) => (state.work.files[command] ??= {});
export const optionsOf = (command) => state.catalogue.commands[command]?.options ?? [];
export const readingOptions = () => optionsOf("describe").filter((option) => option.reading);
export const needsData = (command) =>
  command === "plan"
    ? Boolean(state.work.plan.data || state.file)
    : optionsOf(command).some(({ name }) => name === "data");

export const columns = () => state.table?.columns ?? [];
export const columnNamed = (name) => state.table?.byName.get(name);
export const titleOf = (name) => columnNamed(name)?.label ?? name;

export const isEmpty = (value) =>
  value === undefined || value === null || value === false || (value.trim?.() ?? value).length === 0;
export const filled = (values) => Object.fromEntries(Object.entries(values).filter(([, v]) => !isEmpty(v)));
