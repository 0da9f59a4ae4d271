// The page as a whole.

import { leave, send } from "./api.js";
import { dataView } from "./data-view.js";
import { button, counted, h, keyed } from "./dom.js";
import { downloadBar } from "./downloads.js";
import { chooseQuestion, sidePanel } from "./form.js";
import { chooseData, openDemo, openFile } from "./opening.js";
import { choosePlan } from "./plans.js";
import { commands, questionOf } from "./questions.js";
import { announcement, reportView, sectionList } from "./report-view.js";
import { startRunning } from "./runner.js";
import { needsData, state, update } from "./state.js";

const hasBegun = () => Boolean(state.file || state.work.command);

function banner() {
  const size = () =>
    state.table
      ? `${counted(state.table.nRows, "row")}, ${counted(state.table.columns.length, "column")}`
      : "";
  return h(
    "header",
    { className: "banner" },
    h("span", { className: "brand" }, h("img", { src: "icon.svg", alt: "" }), "covary"),
    h("span", { className: "file", textContent: () => state.file?.name ?? "" }),
    h("span", { className: "badge simulated", hidden: () => !state.isDemo }, "Simulated data"),
    h("span", { className: "muted size", textContent: size }),
    h(
      "div",
      { className: "row", hidden: () => !hasBegun() },
      button("Open data…", chooseData),
      button("Load a plan…", choosePlan),
    ),
  );
}

function welcome() {
  const link = (text, action) => h("li", {}, button(text, action, { className: "link" }));
  const withoutData = commands().filter((command) => !needsData(command));
  return h(
    "main",
    { className: "welcome" },
    h("h1", {}, "From your data file to a checked report"),
    h(
      "p",
      {},
      "Correlation and regression for medical research. covary chooses the model, checks it, and writes the tables and text for your paper.",
    ),
    h(
      "div",
      { className: "drop" },
      h("strong", {}, "Drop a data file here"),
      h(
        "p",
        { className: "help" },
        `SPSS, Excel, CSV, Stata, SAS or Parquet, up to ${state.catalogue.maxUpload / 1e6} MB`,
      ),
      h(
        "div",
        { className: "row" },
        button("Open a data file", chooseData, { className: "primary" }),
        button("Try the demo", openDemo),
      ),
    ),
    h(
      "p",
      { className: "help" },
      "Your file stays on this computer, and covary keeps no copy once you close it.",
    ),
    h(
      "ul",
      {},
      link("Load a saved plan", choosePlan),
      withoutData.map((command) => link(questionOf(command).title, () => chooseQuestion(command))),
    ),
  );
}

function workspace() {
  const views = { data: ["Data", dataView], report: ["Report", reportView] };
  const show = (view) => update({ view });
  const tab = ([view, [text]]) =>
    button(text, () => show(view), {
      id: `${view}-tab`,
      role: "tab",
      "aria-controls": `${view}-view`,
      "aria-selected": () => state.view === view,
      tabIndex: () => (state.view === view ? 0 : -1),
      onkeydown({ key }) {
        if (key !== "ArrowLeft" && key !== "ArrowRight") return;
        show(view === "data" ? "report" : "data");
        document.getElementById(`${state.view}-tab`).focus();
      },
    });
  const panel = ([view, [, content]]) =>
    h(
      "div",
      {
        id: `${view}-view`,
        className: "view",
        role: "tabpanel",
        tabIndex: 0,
        "aria-labelledby": `${view}-tab`,
        hidden: () => state.view !== view,
      },
      content(),
    );
  return h(
    "main",
    { className: "workspace" },
    button("Skip to the report or data", () => document.getElementById(`${state.view}-view`).focus(), {
      className: "skip",
    }),
    sidePanel(),
    h(
      "section",
      { className: "results", "aria-label": "Data and report" },
      h(
        "div",
        { className: "toolbar" },
        h("div", { role: "tablist" }, Object.entries(views).map(tab)),
        sectionList(),
        downloadBar(),
      ),
      Object.entries(views).map(panel),
    ),
  );
}

function notice() {
  const dismiss = button("×", () => update({ notice: "" }), { className: "remove", "aria-label": "Dismiss" });
  return h(
    "div",
    { role: "alert" },
    h(
      "div",
      { className: "notice", hidden: () => !state.notice },
      h("span", { textContent: () => state.notice }),
      dismiss,
    ),
  );
}

function acceptDrops() {
  const hover = (isOver) => document.body.classList.toggle("dropping", isOver);
  const onFiles = (act) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    act(event);
  };
  addEventListener(
    "dragover",
    onFiles(() => hover(true)),
  );
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || hover(false));
  addEventListener(
    "drop",
    onFiles(({ dataTransfer }) => {
      hover(false);
      document.querySelector("dialog")?.remove();
      // A plan goes last, as it applies to the data that are open.
      const isPlan = (file) => file.name.toLowerCase().endsWith(".toml");
      const files = [...dataTransfer.files];
      [files.find((file) => !isPlan(file)), files.find(isPlan)].filter(Boolean).forEach(openFile);
    }),
  );
}

state.catalogue = await (await send("catalogue")).json();
document.body.append(
  banner(),
  keyed(hasBegun, () => (hasBegun() ? workspace() : welcome())),
  notice(),
  h("p", { className: "unseen", role: "status", textContent: announcement }),
);
startRunning();
acceptDrops();
addEventListener("pagehide", leave);
// Nothing is stored, so leaving loses what was entered.
addEventListener("beforeunload", (event) => state.work.command && !state.isDemo && event.preventDefault());
