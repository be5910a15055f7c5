import type { Format } from "../core/catalog.js";
import type { SchemaObject } from "../core/schema-types.js";
import { modernise } from "../schema/modernise.js";
import { visitFields } from "../schema/view/index.js";
import { portable, withMembers, withoutRecursion } from "./schema/root.js";
import { CLAUDE_STRICT, OPENAI_STRICT, type StrictRules } from "./strict/rules.js";
import type { Report } from "./unsupported.js";

/** What a provider takes. */
export type Provider = {
  label: string;
  name: { pattern: RegExp; rule: string };
  minTools?: number;
  maxTools?: number;
  maxDescription?: number;
  strict?: StrictRules;
  /** The input as it is served without strict mode. */
  loose(input: SchemaObject, report: Report): SchemaObject;
  /** Faults of the served input, in either mode. */
  check?(input: SchemaObject, report: Report): void;
};

function wordName(length: number): Provider["name"] {
  return {
    pattern: new RegExp(`^[\\w-]{1,${length}}$`),
    rule: `up to ${length} letters, digits, "_" and "-"`,
  };
}

function checkPropertyKeys(input: SchemaObject, report: Report): void {
  visitFields(modernise(input), (node, path) => {
    for (const name of Object.keys(node.properties ?? {})) {
      if (/^[\w.-]{1,64}$/.test(name)) continue;
      report(
        [...path, name],
        `Claude takes only field names of up to 64 letters, digits, "_", "." and "-".`,
        "Rename the field in a new version.",
      );
    }
  });
}

const openai: Provider = {
  label: "OpenAI",
  name: wordName(64),
  strict: OPENAI_STRICT,
  loose: (input, report) => withMembers({ ...portable(input, report), type: "object" }),
};

const claude = { strict: CLAUDE_STRICT, loose: portable, check: checkPropertyKeys };

export const PROVIDERS: Record<Format, Provider> = {
  // The specification only advises on names, and an adopted server must keep those it has.
  mcp: { label: "MCP", name: { pattern: /./s, rule: "any text" }, loose: (input) => input },
  "openai-chat": { ...openai, maxTools: 128, maxDescription: 1024 },
  "openai-responses": openai,
  anthropic: { ...claude, label: "Anthropic", name: wordName(128) },
  bedrock: { ...claude, label: "Bedrock", name: wordName(64), minTools: 1 },
  gemini: {
    label: "Gemini",
    name: {
      pattern: /^[A-Za-z_][\w.:-]{0,127}$/,
      rule: `up to 128 letters, digits, "_", ".", ":" and "-", starting with a letter or "_"`,
    },
    maxTools: 512,
    loose: (input, report) => withoutRecursion(portable(input, report)),
  },
};
