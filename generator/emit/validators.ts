import { canonicalJson } from "../../runtime/json.js";
import type { SchemaObject } from "../../runtime/schema/types.js";
import type { Tool } from "../model.js";
import { assertionsOf, HELPER_NAMES, standaloneValidators } from "../schema/ajv.js";
import { header } from "./header.js";
import { render } from "./render.js";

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
