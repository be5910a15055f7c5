// Definitions run without a type check, so a misspelt key such as `chanages` is caught here.
import type { Change } from "../../runtime/core/changes.js";
import { isRecord } from "../../runtime/core/json.js";
import { formatPath } from "../../runtime/core/path.js";
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { findFaults, type Fault } from "../../runtime/schema/faults.js";
import { stopOn, type Problem } from "../support/problem.js";
import type { Definition } from "./tool.js";

/** Each `description` finishes the sentence "It must be ...". */
function record(
  description: string,
  properties: Record<string, Schema>,
  required: string[],
): SchemaObject {
  return { type: "object", description, properties, required, additionalProperties: false };
}

const TEXT: SchemaObject = { type: "string", description: "a string" };
const FLAG: SchemaObject = { type: "boolean", description: "true or false" };
const OBJECT: SchemaObject = { type: "object", description: "an object" };
const NUMBER: SchemaObject = {
  type: "integer",
  minimum: 1,
  description: "a version number, 1 or more",
};
/** Any value, since an ArkType schema is a function. Reading the contract checks it. */
const SCHEMA: SchemaObject = {};
const ADAPTER: SchemaObject = { const: "custom", description: '"custom"' };
const VERSIONS_BY_TOOL: SchemaObject = {
  type: "object",
  description: "version numbers by tool",
  additionalProperties: NUMBER,
};
const CHANGES: SchemaObject = {
  type: "array",
  description: "a list of changes",
  items: {
    description:
      "made by renamed, backfilled, renamedValues, dropped, converted, returned, reused or sameMeaning, with every argument given",
    anyOf: Object.entries<Record<string, Schema>>({
      renamed: { from: TEXT, to: TEXT, alias: { type: "boolean" } },
      backfilled: { path: TEXT, value: true },
      renamedValues: { path: TEXT, values: OBJECT },
      dropped: { path: TEXT, ignore: { type: "boolean" }, as: true },
      converted: { path: TEXT },
      returned: { path: TEXT },
      reused: { path: TEXT },
      sameMeaning: { path: TEXT },
    }).map(([kind, fields]) =>
      record(
        kind,
        { kind: { const: kind }, side: { enum: ["input", "output"] }, id: TEXT, ...fields },
        ["kind", ...Object.keys(fields).filter((name) => name !== "as")],
      ),
    ),
  },
};

const UNTAGGED: SchemaObject = { enum: ["older", "refused"], description: '"older" or "refused"' };
const NUMBERED: SchemaObject = { pattern: "^[1-9][0-9]{0,8}$" };

const VERSION_KEYS: Record<string, Schema> = {
  description: TEXT,
  input: SCHEMA,
  output: SCHEMA,
  changes: CHANGES,
  examples: { type: "array", description: "a list of calls" },
  showExamples: FLAG,
  impact: {
    enum: ["additive", "behavioural", "breaking"],
    description: '"additive", "behavioural" or "breaking"',
  },
  untagged: UNTAGGED,
  adapter: ADAPTER,
  splitsInto: VERSIONS_BY_TOOL,
  verbatim: FLAG,
  withdrawnAliases: { type: "array", items: TEXT, description: "a list of paths" },
};

const ICON = record(
  "an object with a src",
  {
    src: TEXT,
    mimeType: TEXT,
    sizes: { type: "array", items: TEXT, description: 'a list, such as ["48x48"]' },
    theme: { enum: ["light", "dark"], description: '"light" or "dark"' },
  },
  ["src"],
);

const TOOL_KEYS: Record<string, Schema> = {
  name: {
    type: "string",
    pattern: "^[^\\p{Cc}]{1,200}$",
    description: "1 to 200 characters on one line",
  },
  title: TEXT,
  annotations: OBJECT,
  execution: {
    ...OBJECT,
    properties: {
      taskSupport: {
        enum: ["forbidden", "optional", "required"],
        description: '"forbidden", "optional" or "required"',
      },
    },
  },
  icons: { type: "array", items: ICON, description: "a list of icons" },
  _meta: OBJECT,
  unversioned: {
    type: "array",
    items: NUMBER,
    uniqueItems: true,
    description: "a list of distinct version numbers",
  },
  replacedBy: record(
    "{ tool, version }",
    {
      tool: TEXT,
      version: NUMBER,
      changes: CHANGES,
      adapter: ADAPTER,
      splitsInto: VERSIONS_BY_TOOL,
    },
    ["tool", "version"],
  ),
  removed: { type: "string", pattern: "\\S", description: "a text that says what to do instead" },
};

const TOOL = record(
  "export default defineTool({ name, input }), or with versions in place of input",
  {
    ...TOOL_KEYS,
    versions: {
      type: "object",
      description: "one or more versions by number: { 1: { input } }",
      minProperties: 1,
      propertyNames: NUMBERED,
      additionalProperties: record("an object with an input", VERSION_KEYS, ["input"]),
    },
  },
  ["name", "versions"],
);

const SHORT_TOOL = record(
  "export default defineTool({ name, input })",
  {
    ...TOOL_KEYS,
    ...VERSION_KEYS,
    untagged: {
      description: '"older" or "refused", alone or by version number: { 2: "older" }',
      anyOf: [
        UNTAGGED,
        { type: "object", propertyNames: NUMBERED, additionalProperties: UNTAGGED },
      ],
    },
    ids: record(
      'a text for each key that is repeated: { impact: "cents" }',
      { impact: TEXT, untagged: TEXT, adapter: TEXT, splitsInto: TEXT },
      [],
    ),
  },
  ["name", "input"],
);

const AGENTS: SchemaObject = {
  type: "object",
  description: "export default defineAgents({ agent: { tool: version } })",
  additionalProperties: VERSIONS_BY_TOOL,
};

export function assertToolDefinition(value: unknown, file: string): asserts value is Definition {
  const isShort =
    isRecord(value) &&
    !("versions" in value) &&
    Object.keys(VERSION_KEYS).some((key) => key in value);
  assertShape(isShort ? SHORT_TOOL : TOOL, value, file);
}

export function assertAgents(
  value: unknown,
  file: string,
): asserts value is Record<string, Record<string, number>> {
  assertShape(AGENTS, value, file);
}

function assertShape(shape: SchemaObject, value: unknown, file: string): void {
  const problems = [...findFaults(shape, value, shape)].map((fault): Problem => ({
    code: "invalid-definition",
    file,
    at: fault.path.filter((key) => typeof key !== "symbol"),
    ...explain(fault),
  }));
  stopOn(problems);
}

function explain({ path, keyword, schema, value }: Fault): Pick<Problem, "message" | "remedy"> {
  const place = path.length === 0 ? "The default export" : formatPath(path);
  if (keyword === "required") return { message: `${place} is missing.`, remedy: "Add it." };
  if (keyword === "additionalProperties") {
    const keys = Object.keys(schema.properties ?? {}).join(", ");
    return { message: `${place} is not a key that toolpin reads.`, remedy: `Use: ${keys}.` };
  }
  const message = `${place} is ${value === undefined ? "missing" : "not valid"}.`;
  return { message, remedy: `It must be ${schema.description ?? "corrected"}.` };
}

export function isChange(value: unknown): value is Change {
  return [...findFaults(CHANGES, [value], CHANGES)].length === 0;
}
