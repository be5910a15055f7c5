import type { SchemaObject } from "../../core/schema-types.js";

/** What one provider's strict mode takes. */
export type StrictRules = {
  /** As the subject of a message. */
  label: string;
  /** Every field must be required, so an optional one is made to accept `null`. */
  requiresAll: boolean;
  takesRecursion: boolean;
  takesWordingBesideRef: boolean;
  /** Whether a constraint on a value can stay in the schema, and need not move to the description. */
  keeps(keyword: string, node: SchemaObject): boolean;
  perTool?: Record<"properties" | "levels" | "enumValues" | "characters" | "longEnum", number>;
  perRequest?: Record<"tools" | "optional" | "unions", number>;
};

const FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid".split(" ");

const BOUNDS = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems";

/** Patterns become a grammar, which has no lookaround, backreferences or word boundaries. */
function isRegular(pattern = ""): boolean {
  return !/\(\?<?[=!]|\\[1-9bBk]/.test(pattern.replaceAll("\\\\", ""));
}

export const OPENAI_STRICT: StrictRules = {
  label: "OpenAI's strict mode",
  requiresAll: true,
  takesRecursion: true,
  takesWordingBesideRef: false,
  // Not `default`, which Azure refuses.
  keeps(keyword, node) {
    if (keyword === "format") return FORMATS.includes(node.format ?? "");
    return keyword === "pattern" ? isRegular(node.pattern) : BOUNDS.split(" ").includes(keyword);
  },
  perTool: {
    properties: 5000,
    levels: 10,
    enumValues: 1000,
    characters: 120_000,
    longEnum: 15_000,
  },
};

export const CLAUDE_STRICT: StrictRules = {
  label: "Claude's strict mode",
  requiresAll: false,
  takesRecursion: false,
  takesWordingBesideRef: true,
  keeps(keyword, node) {
    if (keyword === "format") return [...FORMATS, "uri"].includes(node.format ?? "");
    if (keyword === "minItems") return (node.minItems ?? 0) <= 1;
    return keyword === "pattern" ? isRegular(node.pattern) : keyword === "default";
  },
  perRequest: { tools: 20, optional: 24, unions: 16 },
};
