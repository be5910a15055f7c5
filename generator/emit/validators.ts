import { canonicalJson } from "../../runtime/core/json.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Tool } from "../project/model.js";
import { assertionsOf, HELPER_NAMES, standaloneValidators } from "../support/ajv.js";
import { header } from "../support/code.js";
import { render } from "../support/templates.js";

/** generated/<tool>/validators.ts. Versions that differ only in wording share one validator. */
export function emitValidators(tool: Tool): string {
  const schemas = new Map<string, SchemaObject>();
  const names = new Map<string, string>();
  function validatorFor(schema: SchemaObject, wanted: string): string {
    const key = canonicalJson(assertionsOf(schema));
    const name = names.get(key) ?? wanted;
    names.set(key, name);
    schemas.set(name, schema);
    return name;
  }

  const versions = tool.versions.map(({ number, hash, contract, input, output }) => ({
    number,
    hash,
    contract: JSON.stringify(contract),
    input: validatorFor(input, `acceptsV${number}Input`),
    output: output && validatorFor(output, `acceptsV${number}Output`),
  }));
  const code = standaloneValidators(schemas);
  const helpers = [...HELPER_NAMES.filter((name) => code.includes(name)), "type CompiledVersion"];
  return render("validators", {
    header: header(tool.file),
    helpers: helpers.join(", "),
    code,
    versions,
  });
}
