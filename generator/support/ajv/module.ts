import type { Schema } from "../../../runtime/core/schema-types.js";
import { createCompiler } from "./compiler.js";

/** The declarations of one file of validators. What is asked for twice is declared once. */
export class ValidatorModule {
  readonly lines: string[] = [];
  readonly #names = new Map<string, string>();
  readonly #compile = createCompiler();
  #count = 0;

  newName(prefix: string): string {
    return `${prefix}${this.#count++}`;
  }

  /** The name of a constant that holds `expression`. */
  constant(prefix: string, expression: string): string {
    return this.#declare(prefix, expression, () => expression);
  }

  pattern(source: string): string {
    return this.constant("pattern", `compilePattern(${JSON.stringify(source)})`);
  }

  /** The name of the function that ajv compiles from `schema`. */
  compiled(schema: Schema): string {
    return this.#declare("check", `ajv ${JSON.stringify(schema)}`, () => this.#compile(schema));
  }

  #declare(prefix: string, key: string, expression: () => string): string {
    const known = this.#names.get(key);
    if (known !== undefined) return known;
    const name = this.newName(prefix);
    this.#names.set(key, name);
    this.lines.push(`const ${name} = ${expression()};`);
    return name;
  }
}

/** An array literal of expressions. */
export function list(expressions: string[]): string {
  return `[${expressions.join(", ")}]`;
}
