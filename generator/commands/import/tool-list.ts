// Tool lists in the shapes of MCP, OpenAI, Anthropic, Gemini and Bedrock, bare or wrapped.
import { isRecord } from "../../../runtime/core/json.js";
import { MAX_SCHEMA_DEPTH } from "../../sources/non-json.js";
import type { Problem } from "../../support/problem.js";
import { findEntries } from "./entries.js";
import {
  leftBehind,
  readListedTool,
  type Fault,
  type ListedTool,
  type SkipSchema,
} from "./listed-tool.js";

export type { ListedTool };

/** Well past the limit on a schema, and well short of overflowing the stack. */
const MAX_DEPTH = 500;

/** What one file or server lists. The tools are the sound ones, whatever the problems. */
export type ToolList = {
  source: string;
  tools: ListedTool[];
  notes: string[];
  problems: Problem[];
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
  if (hasNextPage(value)) notes.push('This is one page of a longer list: it has a "nextCursor".');
  const problems = faults.map((fault) => ({ ...fault, file: source, unreadable: true }));
  return { source, tools, notes, problems };
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}

function hasNextPage(value: unknown): boolean {
  return isRecord(value) && (typeof value.nextCursor === "string" || hasNextPage(value.result));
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
    remedy:
      "Give the result of MCP's tools/list, or the tools of an OpenAI, Anthropic, Gemini or Bedrock request.",
  };
}
