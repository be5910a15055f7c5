import { named, wordName, type Listing, type Named } from "../../listing.js";
import { isPortable, withPortablePatterns } from "../../schema/patterns.js";
import { portable, withMembers } from "../../schema/root.js";
import { FORMATS, isRegular, type StrictRules } from "../../strict/rules.js";
import type { ObjectSchema } from "../../tool-list.js";

type ResponsesTool = Named & { type: "function"; parameters: ObjectSchema; strict: boolean };

const BOUNDS = "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems";

const FIRST_STRICT: StrictRules = {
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

const OPENAI_STRICT: StrictRules = {
  ...FIRST_STRICT,
  hasNullMarker: true,
  requiresDiscriminators: true,
  // It refuses a line break or a quotation mark in a literal. Other escapes are treated alike.
  takesLiterals: (literals) =>
    literals.every((one) => typeof one !== "string" || JSON.stringify(one) === `"${one}"`),
  keeps: (keyword, node) =>
    FIRST_STRICT.keeps(keyword, node) && (keyword !== "pattern" || isPortable(node.pattern)),
};

const plainSchema: Listing["loose"] = (input, report) =>
  withMembers({ ...portable(input, report), type: "object" });

export const listing: Listing<ResponsesTool> = {
  label: "OpenAI",
  name: wordName(64),
  strict: OPENAI_STRICT,
  loose: (input, report) => plainSchema(withPortablePatterns(input), report),
  earlier: { 1: { strict: FIRST_STRICT, loose: plainSchema } },
  // Left unsaid, `strict` is on in this API, and optional fields come back as 0 or "".
  list: (tools, strict) =>
    tools.map((tool) => ({ type: "function", ...named(tool), parameters: tool.input, strict })),
};
