import { named, type Listing, type Named } from "../../listing.js";
import { portable, withoutRecursion } from "../../schema/root.js";
import type { ObjectSchema } from "../../tool-list.js";

type GeminiTool = { functionDeclarations: (Named & { parametersJsonSchema: ObjectSchema })[] };

export const listing: Listing<GeminiTool> = {
  label: "Gemini",
  name: {
    pattern: /^[A-Za-z_][\w.:-]{0,127}$/,
    rule: `up to 128 letters, digits, "_", ".", ":" and "-", starting with a letter or "_"`,
  },
  maxTools: 512,
  loose: (input, report) => withoutRecursion(portable(input, report)),
  list(tools) {
    const declared = tools.map((tool) => ({ ...named(tool), parametersJsonSchema: tool.input }));
    return declared.length === 0 ? [] : [{ functionDeclarations: declared }];
  },
};
