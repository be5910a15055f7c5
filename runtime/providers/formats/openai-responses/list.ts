import { named, wordName, type Listing, type Named } from "../../listing.js";
import { portable, withMembers } from "../../schema/root.js";
import { FORMATS, isRegular, type StrictRules } from "../../strict/rules.js";
import type { ObjectSchema } from "../../tool-list.js";

type ResponsesTool = Named & { type: "function"; parameters: ObjectSchema; strict: boolean };

const BOUNDS = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems";

const OPENAI_STRICT: StrictRules = {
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

export const listing: Listing<ResponsesTool> = {
  label: "OpenAI",
  name: wordName(64),
  strict: OPENAI_STRICT,
  loose: (input, report) => withMembers({ ...portable(input, report), type: "object" }),
  // Left unsaid, `strict` is on in this API, and optional fields come back as 0 or "".
  list: (tools, strict) =>
    tools.map((tool) => ({ type: "function", ...named(tool), parameters: tool.input, strict })),
};
