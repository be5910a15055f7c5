import { compileValidator } from "../../generator/support/ajv.js";
import { contractHash } from "../../generator/support/hash.js";
import { CATALOG_FORMAT } from "../../runtime/core/catalog.js";
import { openToolbox } from "../../runtime/internal.js";
import { modernise } from "../../runtime/schema/modernise.js";

/** A real toolbox with one tool, `stock_v1`. Its handler returns its arguments unless one is given. */
export function toolboxWith(input: object, { handler = (args) => args, ...options } = {}) {
  const contract = { description: "Count stock.", input };
  const compiled = {
    hash: contractHash(contract),
    contract: JSON.stringify(contract),
    acceptsInput: compileValidator(modernise(input)),
  };
  return openToolbox(
    {
      catalogFormat: CATALOG_FORMAT,
      scheme: "suffix",
      format: "mcp",
      strict: false,
      tools: [{ name: "stock", versions: [{ version: 1, major: 1, compiled }] }],
      agents: {},
      routing: {},
    },
    { handlers: { stock: handler }, ...options },
  );
}
