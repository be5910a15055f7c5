// Plans many one-step tools at once, so that a single run of tsc checks all of their adapters.
import { planAdapters } from "../../generator/adapters/plan.js";
import { emitTypes } from "../../generator/emit/types.js";
import { stepsOf } from "../../generator/project/steps.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { Scratch } from "../support/scratch.js";

export const text = { type: "string" };
export const integer = { type: "integer" };
export const oneOf = (...values) => ({ enum: values });
export const list = (items, more = {}) => ({ type: "array", items, ...more });
export const map = (values) => ({ type: "object", additionalProperties: values });
export const union = (...anyOf) => ({ anyOf });
export const nullable = (schema) => union(schema, { type: "null" });

/** A closed object. A name that ends in `?` is optional. */
export function object(fields, more = {}) {
  const entries = Object.entries(fields);
  return {
    type: "object",
    properties: Object.fromEntries(entries.map(([key, field]) => [key.replace(/\?$/, ""), field])),
    required: entries.map(([key]) => key).filter((key) => !key.endsWith("?")),
    additionalProperties: false,
    ...more,
  };
}

export const open = (fields) => object(fields, { additionalProperties: true });

export function toolOf(name, definitions) {
  const versions = definitions.map(
    ({ input = object({}), output, changes = [], ...rest }, index) => ({
      tool: name,
      typeName: name.toUpperCase(),
      number: index + 1,
      contract: { input, output },
      input: modernise(input),
      output: output && modernise(output),
      changes,
      customAdapter: false,
      ...rest,
    }),
  );
  return { name, folder: name, file: `definitions/${name}/tool.ts`, versions, tombstones: [] };
}

export function projectOf(root, tools) {
  return { config: { root, definitions: "definitions", generated: "generated" }, tools };
}

export function planOf(definitions, root = "/nowhere") {
  const tool = toolOf("t", definitions);
  return planAdapters(projectOf(root, [tool]), tool);
}

export const STRICTEST = {
  exactOptionalPropertyTypes: true,
  noUncheckedIndexedAccess: true,
  noUnusedLocals: true,
  noUnusedParameters: true,
  noImplicitReturns: true,
  allowUnreachableCode: false,
  verbatimModuleSyntax: true,
  types: [],
};

/** For each history: its first adapter, that adapter's source and functions, and tsc's errors in it. */
export async function build(histories) {
  const scratch = new Scratch();
  const tools = histories.map((versions, index) => toolOf(`t${index}`, versions));
  const project = projectOf(scratch.root, tools);
  const plans = [];
  for (const tool of tools) {
    const plan = await planAdapters(project, tool);
    const types = emitTypes(project, tool, stepsOf(project, tool));
    scratch.write(`generated/${tool.name}/types.ts`, types);
    for (const [file, code] of [...plan.generated, ...plan.stubs]) scratch.write(file, code);
    plans.push(plan);
  }
  const errors = await scratch.tsc(STRICTEST);
  const exports = plans.map(
    ({ adapters }, index) => `export * as t${index} from "./${adapters[0].file}";`,
  );
  scratch.write("all.ts", exports.join("\n"));
  const modules = await scratch.load("all.ts");
  return plans.map((plan, index) => {
    const [adapter] = plan.adapters;
    const own = errors.filter((line) => line.includes(`/t${index}/`) || !/\/t\d+\//.test(line));
    return {
      ...plan,
      adapter,
      code: scratch.read(adapter.file),
      upgrade: modules[`t${index}`][adapter.upgrade.name],
      downgrade: modules[`t${index}`][adapter.downgrade?.name],
      errors: own.map((line) =>
        line.replace(/.*\((\d+),\d+\): error TS2345: .*type 'never'\.$/, "todo at $1"),
      ),
      todoErrors: adapter.todos.map(({ line }) => `todo at ${line}`),
    };
  });
}

export function deepFreeze(value) {
  if (typeof value === "object" && value !== null) Object.values(value).forEach(deepFreeze);
  return Object.freeze(value);
}
