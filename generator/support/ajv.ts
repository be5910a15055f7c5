import { compileFunction } from "node:vm";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import * as checks from "../../runtime/schema/checks.js";
import * as primitives from "../../runtime/schema/primitives.js";
import { ValidatorModule } from "./ajv/module.js";
import { Splitter } from "./ajv/split.js";
import { remembering } from "./remembering.js";

const { compilePattern, fitsFormat, hasUniqueItems, isMultipleOf, textLength } = primitives;

/** What validators call. Generated files import these from `toolpin/internal`. */
const HELPERS = { ...checks, compilePattern, fitsFormat, hasUniqueItems, isMultipleOf, textLength };

/** The code of one file's validators. Parts that several schemas share are compiled once. */
export class ValidatorSource {
  readonly #module = new ValidatorModule();

  /** Returns the name, in `code`, of the validator of a modern schema. */
  add(schema: SchemaObject): string {
    return new Splitter(schema, this.#module).validator();
  }

  get code(): string {
    return this.#module.lines.join("\n");
  }
}

export function helpersIn(code: string): string[] {
  return Object.keys(HELPERS)
    .filter((name) => code.includes(`${name}(`))
    .sort();
}

/** A version is the newer side of one step and the older side of the next. */
const recentValidators = remembering<checks.Check>(8);

/** Runs the code that gen would write. It takes milliseconds; `fits` is quicker for a few values. */
export function compileValidator(schema: SchemaObject): checks.Check {
  return recentValidators(JSON.stringify(schema), () => compileAfresh(schema));
}

function compileAfresh(schema: SchemaObject): checks.Check {
  const source = new ValidatorSource();
  const validator = source.add(schema);
  const load = compileFunction(`${source.code}\nreturn ${validator};`, Object.keys(HELPERS));
  return load(...Object.values(HELPERS));
}
