import { canonicalJson } from "../../runtime/core/json.js";
import type { Schema, SchemaObject } from "../../runtime/core/schema-types.js";
import { withoutWording } from "../../runtime/schema/keywords.js";
import { mapSubschemas } from "../../runtime/schema/walk.js";
import type { Tool } from "../project/model.js";
import { helpersIn, ValidatorSource } from "../support/ajv.js";
import { header } from "../support/code.js";
import { render } from "../support/templates.js";

/**
 * generated/<tool>/validators.ts, or with `isInline` the same as a part of index.ts. Versions that
 * differ only in wording share one validator.
 */
export function emitValidators(tool: Tool, isInline = false): string {
  const source = new ValidatorSource();
  const names = new Map<string, string>();
  function validatorFor(schema: SchemaObject): string {
    const key = canonicalJson(assertionsOf(schema));
    const name = names.get(key) ?? source.add(schema);
    names.set(key, name);
    return name;
  }

  const versions = tool.versions.map(({ number, hash, contract, input, output }) => ({
    number,
    hash,
    contract: JSON.stringify(contract),
    input: validatorFor(input),
    output: output && validatorFor(output),
  }));
  const { code } = source;
  return render(isInline ? "validators-inline" : "validators", {
    header: header(tool.file),
    helpers: [...helpersIn(code), "type CompiledVersion"].join(", "),
    code,
    lines: code.split("\n").filter(Boolean),
    versions,
  });
}

function assertionsOf(schema: Schema): Schema {
  if (typeof schema === "boolean") return schema;
  return mapSubschemas(withoutWording(schema, "$defs"), assertionsOf);
}
