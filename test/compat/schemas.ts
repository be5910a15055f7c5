import { compareContracts } from "../../generator/analysis/diff/compare.js";

export const string = { type: "string" };
export const integer = { type: "integer" };
export const number = { type: "number" };
export const boolean = { type: "boolean" };

export const open = (properties, required: string[] = [], more = {}) => ({
  type: "object",
  properties,
  required,
  ...more,
});
export const closed = (properties, required: string[] = [], more = {}) =>
  open(properties, required, { additionalProperties: false, ...more });
export const list = (items, more = {}) => ({ type: "array", items, ...more });
export const map = (values, more = {}) => ({
  type: "object",
  additionalProperties: values,
  ...more,
});
export const tagged = (kind, properties = {}, required: string[] = []) =>
  closed({ kind: { const: kind }, ...properties }, ["kind", ...required]);

/** An object whose one required field, `x`, has the schema. Definitions move to the root. */
export const holding = ({ $defs, ...schema }: Record<string, unknown>) =>
  closed({ x: schema }, ["x"], $defs && { $defs });

export const compareInputs = (older, newer, changes?) =>
  compareContracts({ input: older }, { input: newer }, changes);
export const compareOutputs = (older, newer, changes?) =>
  compareContracts({ input: {}, output: older }, { input: {}, output: newer }, changes);

/** Each finding as "rule path". */
export const brief = ({ findings }) => findings.map(({ rule, path }) => `${rule} ${path}`.trim());
