// A path model's lists, written as equations, and read back from parsed ones.

import { quoted } from "./formula.js";

export const newEquation = () => ({ outcome: "", causes: [] });
export const newEquations = () => ({ typed: null, rows: [newEquation(), newEquation()] });

const isBegun = (row) => row.outcome || row.causes.length;
const isWhole = (row) => row.outcome && row.causes.length;

export function equationsLacking({ typed, rows }) {
  if (typed !== null) return typed.trim() ? null : "type the equations";
  return rows.some(isWhole) && rows.filter(isBegun).every(isWhole)
    ? null
    : "choose each outcome and its causes";
}

export function equationTexts({ typed, rows }) {
  if (typed !== null) return typed.split("\n").filter((line) => line.trim());
  return rows.filter(isWhole).map((row) => `${quoted(row.outcome)} ~ ${row.causes.map(quoted).join(" + ")}`);
}

/** The lists that give exactly these parsed equations, or null if none do. */
export function fromParsedEquations(parsed) {
  const isPlain = (one) =>
    one?.intercept &&
    one.form === "plain" &&
    !(one.offsets.length || one.strata.length || one.random.length) &&
    [one.response, ...one.terms].every((term) => term.length === 1 && !term[0].steps.length);
  if (!parsed.length || !parsed.every(isPlain)) return null;
  const row = (one) => ({ outcome: one.response[0].column, causes: one.terms.map(([{ column }]) => column) });
  return { typed: null, rows: parsed.map(row) };
}
