// Tool lists in any provider's shape, bare or wrapped.
import { FORMATS, type Contract } from "../../../runtime/core/catalog.js";
import { isRecord, type JsonObject } from "../../../runtime/core/json.js";
import { METADATA_KEYS, type ToolMetadata } from "../../../runtime/core/metadata.js";
import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { metadataForClients } from "../../../runtime/providers/index.js";
import { checkInputSchema, checkSchema } from "../../load/schema/check.js";
import { MAX_SCHEMA_DEPTH } from "../../sources/non-json.js";
import type { Problem } from "../../support/problem.js";
import { findEntries, type Entry, type Location } from "./entries.js";
import {
  CURSORS,
  ENVELOPES,
  INPUT_KEYS,
  OUTPUT_KEYS,
  SCHEMA_WRAPPERS,
  SHAPES,
} from "./spellings.js";
import { withoutUnsetKeywords } from "./unset-keywords.js";

/** Well past the limit on a schema, and well short of overflowing the stack. */
const MAX_DEPTH = 500;

/** What one file or server lists. The tools are the sound ones, whatever the problems. */
export type ToolList = {
  source: string;
  tools: ListedTool[];
  notes: string[];
  problems: Problem[];
  /** The JSON as it was given, if there was any. */
  document?: unknown;
};

/** Reads parsed JSON. `source` names it in problems. */
export function scanToolList(value: unknown, source: string, skip?: SkipSchema): ToolList {
  if (isDeeperThan(MAX_DEPTH, value)) {
    const message = `The JSON is nested more than ${MAX_DEPTH} levels deep. The limit for a schema is ${MAX_SCHEMA_DEPTH}.`;
    const problem = { code: "not-a-tool-list", file: source, message, remedy: "Flatten it." };
    return { source, tools: [], notes: [], problems: [{ ...problem, line: 1, unreadable: true }] };
  }
  const entries = findEntries(value);
  const faults: Fault[] = entries === undefined ? [notAList(value)] : [];
  const tools: ListedTool[] = [];
  const names = new Set<unknown>();
  const notes: string[] = [];
  const unused = new Set<string>();
  for (const entry of entries ?? []) {
    if (entry.kind === "unknown") {
      const remedy = "Give it a name and an input schema, or remove it.";
      faults.push({
        code: "invalid-tool",
        at: entry.at,
        message: "This entry is not a tool.",
        remedy,
      });
    } else if (entry.kind === "built-in") {
      notes.push(`Skipped ${JSON.stringify(entry.label)}, which has no JSON Schema to version.`);
    } else {
      const { name } = entry.fields;
      const tool = readListedTool(entry, faults, skip);
      if (typeof name === "string" && names.has(name)) faults.push(duplicate(name, entry.at));
      else if (tool !== undefined) tools.push(tool);
      names.add(name);
      for (const key of leftBehind(entry)) unused.add(key);
    }
  }
  if (unused.delete("strict")) {
    notes.push('Some tools are strict. To keep that, set "strict": true in toolpin.config.json.');
  }
  if (unused.size > 0) {
    const keys = [...unused].map((key) => JSON.stringify(key)).join(", ");
    notes.push(`Left out, since a definition has no such field: ${keys}.`);
  }
  const cursor = cursorIn(value);
  if (cursor !== undefined) faults.push(onePage(cursor));
  const problems = faults.map((fault) => ({ ...fault, file: source, unreadable: true }));
  return { source, tools, notes, problems, document: value };
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}

function cursorIn(value: unknown, at: Location = []): Location | undefined {
  if (!isRecord(value)) return undefined;
  const cursor = CURSORS.find((key) => typeof value[key] === "string");
  if (cursor !== undefined) return [...at, cursor];
  return ENVELOPES.map((key) => cursorIn(value[key], [...at, key])).find(Boolean);
}

function onePage(at: Location): Fault {
  const cursor = JSON.stringify(at.at(-1));
  return {
    code: "tool-list-incomplete",
    at,
    message: `This is one page of a longer list: it has a ${cursor}.`,
    remedy: `Join the tools of every page in one file, without ${cursor}. toolpin import --stdio and --url read every page.`,
  };
}

function duplicate(name: string, at: Fault["at"]): Fault {
  return {
    code: "duplicate-tool",
    at: [...at, "name"],
    message: `${JSON.stringify(name)} is listed more than once.`,
    remedy: "Keep one. If they are versions of one tool, put each in a file of its own.",
  };
}

function notAList(value: unknown): Fault {
  const failed = isRecord(value) && isRecord(value.error);
  return {
    code: "not-a-tool-list",
    at: [],
    message: failed ? "This is an error response, not a tool list." : "This is not a tool list.",
    remedy: `Give the result of MCP's tools/list, or the tools of a request to a model. These formats are read: ${FORMATS.join(", ")}.`,
  };
}

export type ListedTool = ToolMetadata & {
  name: string;
  contract: Contract;
  /** Only MCP's lists have a place for `ToolMetadata`. */
  isMcp: boolean;
  /** Where the tool is in its document. */
  at: Location;
};

type Fault = { code: string; at: Location; message: string; remedy: string };

/** Given text that stands for one schema of one tool. A schema that is skipped reads as `{}`. */
export type SkipSchema = (identity: string) => boolean;

type FunctionEntry = Extract<Entry, { kind: "function" }>;

const CARRIED = ["type", "name", "description", ...METADATA_KEYS];

/** The entry's fields that a definition has no place for. */
function leftBehind({ fields }: FunctionEntry): string[] {
  const known = [...CARRIED, ...INPUT_KEYS, ...OUTPUT_KEYS];
  return Object.keys(fields).filter(
    (key) => !known.includes(key) && fields[key] !== null && fields[key] !== false,
  );
}

/** The tool, or `undefined` after adding to `faults`. */
function readListedTool(
  entry: FunctionEntry,
  faults: Fault[],
  skip?: SkipSchema,
): ListedTool | undefined {
  const { fields, at } = entry;
  const { name } = fields;
  if (typeof name !== "string" || name.trim() === "") {
    const message = "This tool has no name.";
    faults.push({ code: "invalid-tool", at, message, remedy: 'Give it a "name", as text.' });
    return undefined;
  }
  const before = faults.length;
  const label = JSON.stringify(name);

  function optional<T>(
    key: string,
    fits: (value: unknown) => value is T,
    kind: string,
  ): T | undefined {
    const value = fields[key] ?? undefined;
    if (value === undefined || fits(value)) return value;
    if (isEmptyList(value)) return undefined;
    const message = `The ${key} of ${label} is not ${kind}.`;
    faults.push({ code: "invalid-tool", at: [...at, key], message, remedy: "Fix or remove it." });
    return undefined;
  }

  const description = optional("description", isText, "text");
  const metadata = metadataForClients({
    title: optional("title", isText, "text"),
    annotations: optional("annotations", isParsedObject, "an object"),
    execution: optional("execution", isParsedObject, "an object"),
    icons: optional("icons", Array.isArray, "a list"),
    _meta: optional("_meta", isParsedObject, "an object"),
  });
  const input = readSchema(entry, "input", faults, skip) ?? noArguments(entry, faults);
  const output = readSchema(entry, "output", faults, skip);
  if (faults.length > before) return undefined;
  const contract = {
    ...(description !== undefined && { description }),
    input,
    ...(output && { output }),
  };
  return {
    name,
    contract,
    ...metadata,
    isMcp: !entry.isWrapped && SHAPES.some((shape) => shape.hasMetadata?.(fields)),
    at,
  };
}

function isText(value: unknown): value is string {
  return typeof value === "string";
}

function isParsedObject(value: unknown): value is JsonObject {
  return isRecord(value);
}

/** PHP writes an empty map as `[]`. */
function isEmptyList(value: unknown): boolean {
  return Array.isArray(value) && value.length === 0;
}

function readSchema(
  { fields, listKey, at }: FunctionEntry,
  side: "input" | "output",
  faults: Fault[],
  skip: SkipSchema | undefined,
): SchemaObject | undefined {
  const keys = side === "input" ? INPUT_KEYS : OUTPUT_KEYS;
  const [key, rival] = keys.filter((name) => (fields[name] ?? undefined) !== undefined);
  if (key === undefined) return undefined;
  const place = [...at, key];
  const complain = (message: string, remedy: string, inside: Location = []): SchemaObject => {
    const subject = `The ${side} schema of ${JSON.stringify(fields.name)}`;
    faults.push({
      code: "invalid-schema",
      at: [...place, ...inside],
      message: subject + message,
      remedy,
    });
    return {};
  };
  if (rival !== undefined) return complain(` is given as "${key}" and as "${rival}".`, "Keep one.");

  const given = fields[key];
  const onlyKey = isRecord(given) ? Object.keys(given).join() : "";
  const isWrapped = isRecord(given) && SCHEMA_WRAPPERS.includes(onlyKey);
  const written = isWrapped ? given[onlyKey] : given;
  if (isWrapped) place.push(onlyKey);
  if (!isRecord(written)) {
    return complain(" is not an object.", 'Write it as JSON Schema: { "type": "object", ... }.');
  }
  const language = SHAPES.map((shape) => shape.schemaLanguage).find((each) =>
    each?.isUsed(written, key, listKey),
  );
  if (skip?.(JSON.stringify([fields.name, side, language !== undefined, written]))) return {};
  const schema = withoutUnsetKeywords(language?.toJsonSchema(written) ?? written);
  const found = side === "input" ? checkInputSchema(schema) : checkSchema(schema);
  for (const fault of found) complain(` is invalid. ${fault.message}`, fault.remedy, fault.at);
  return schema;
}

/** A tool may omit its schema. One under a key that we do not know is not omitted. */
function noArguments(entry: FunctionEntry, faults: Fault[]): SchemaObject {
  const suspect = leftBehind(entry).find((key) => /schema|param|arg|input|properties/i.test(key));
  if (suspect !== undefined) {
    faults.push({
      code: "invalid-tool",
      at: [...entry.at, suspect],
      message: `${JSON.stringify(entry.fields.name)} has no input schema, but has ${JSON.stringify(suspect)}.`,
      remedy: 'Put its JSON Schema under "inputSchema", "input_schema" or "parameters".',
    });
  }
  return { type: "object", properties: {} };
}
