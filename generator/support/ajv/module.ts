import type { Schema } from "../../../runtime/core/schema-types.js";
import { compileSchema } from "./compiler.js";

/** The declarations of one file of validators. What is asked for twice is declared once. */
export class ValidatorModule {
  readonly lines: string[] = [];
  readonly #names = new Map<string, string>();
  #count = 0;

  newName(prefix: string): string {
    return `${prefix}${this.#count++}`;
  }

  /** The name of a constant that holds `expression`. */
  constant(prefix: string, expression: string): string {
    const known = this.#names.get(expression);
    if (known !== undefined) return known;
    const name = this.newName(prefix);
    this.#names.set(expression, name);
    this.lines.push(`const ${name} = ${expression};`);
    return name;
  }

  pattern(source: string): string {
    return this.constant("pattern", `compilePattern(${JSON.stringify(source)})`);
  }

  /** The name of the function that ajv compiles from `schema`. */
  compiled(schema: Schema): string {
    return this.constant("check", compileSchema(schema));
  }
}

/** An array literal of expressions. */
export function list(expressions: string[]): string {
  return `[${expressions.join(", ")}]`;
}
