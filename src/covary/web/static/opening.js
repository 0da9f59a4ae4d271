// Opening a data file or the demo.

import { send } from "./api.js";
import { chooseFile } from "./dom.js";
import { applyPlan, loadPlan, restore } from "./plans.js";
import { changed, newWork, state, update } from "./state.js";

// By file name. One file's missing codes must not carry over to another, yet a corrected file keeps its own.
const works = new Map();

export const chooseData = () => chooseFile("", openFile);

export function openFile(file) {
  if (file.name.toLowerCase().endsWith(".toml")) return loadPlan(file);
  if (file.size > state.catalogue.maxUpload) return update({ notice: state.catalogue.tooLarge });
  const plan = state.awaitedPlan;
  const isAwaited = plan && (!state.file || plan.data === file.name);
  useData(file, false);
  return isAwaited ? applyPlan(plan) : changed();
}

export async function openDemo() {
  const { file: name, ...call } = state.catalogue.demo;
  try {
    useData(new File([await (await send(name)).blob()], name), true);
    await restore(call);
  } catch (error) {
    update({ notice: error.message });
  }
}

function useData(file, isDemo) {
  if (state.file) works.set(state.file.name, state.work);
  const work = works.get(file.name) ?? (state.file ? newWork() : state.work);
  const view = work.command && works.has(file.name) ? "report" : "data";
  Object.assign(state, {
    file,
    isDemo,
    work,
    view,
    table: null,
    tableRefusal: null,
    notice: "",
    touched: null,
  });
  state.answer = { kind: "none" };
}
