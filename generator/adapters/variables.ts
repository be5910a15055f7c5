// The names in one printed function, and the tests that it makes of what they hold.
import { canonicalJson } from "../../runtime/core/json.js";
import { startsWith, type Path } from "../../runtime/core/path.js";
import { accessor, stringLiteral, valueLiteral } from "../support/code.js";
import type { Condition, Test } from "./mapping.js";

/** What printed code calls. The module that holds it must import or declare these. */
export type Need = "refuse" | "todo" | "undeclared" | "absent" | "sortedJson" | "proved";

const RESERVED = `args result key refuse todo undeclared absent sortedJson upgrade downgrade undefined
  arguments eval await break case catch class const continue debugger default delete do else enum
  export extends false finally for function if implements import in instanceof interface let new null
  package private protected public return static super switch this throw true try typeof var void
  while with yield proved`;

export class Variables {
  private readonly taken = new Set(RESERVED.split(/\s+/));
  private readonly bound: { path: Path; name: string; isRead: boolean }[] = [];

  constructor(private readonly needs: Set<Need>) {}

  /** Prints with `name` standing for the value at `path`. */
  bind<T>(path: Path, name: string, print: () => T): { printed: T; isRead: boolean } {
    const variable = { path, name, isRead: false };
    this.bound.push(variable);
    const printed = print();
    this.bound.pop();
    return { printed, isRead: variable.isRead };
  }

  /** Names taken while printing a function's body are free again after it. */
  scoped<T>(print: () => T): T {
    const outer = new Set(this.taken);
    const printed = print();
    for (const name of this.taken) if (!outer.has(name)) this.taken.delete(name);
    return printed;
  }

  fresh(wanted: string): string {
    const isUsable = /^[a-z]\w*$/.test(wanted) && !(wanted in Object.prototype);
    const base = isUsable ? wanted : "built";
    let name = base;
    for (let count = 2; this.taken.has(name); count += 1) name = `${base}${count}`;
    this.taken.add(name);
    return name;
  }

  read(path: Path): string {
    const variable = this.bound.findLast((one) => startsWith(path, one.path));
    if (variable === undefined) throw new Error("An adapter reads outside its argument.");
    variable.isRead = true;
    const names = path.slice(variable.path.length);
    return variable.name + names.map((name) => accessor(String(name))).join("");
  }

  condition(condition: Condition): string {
    return condition.map((tests) => tests.map((test) => this.test(test)).join(" && ")).join(" || ");
  }

  private test(test: Test): string {
    const value = this.read(test.at);
    switch (test.is) {
      case "present": {
        const name = String(test.at.at(-1));
        if (!(name in Object.prototype)) return `${value} !== undefined`;
        const parent = this.read(test.at.slice(0, -1));
        return `Object.hasOwn(${parent}, ${stringLiteral(name)}) && ${value} !== undefined`;
      }
      case "equal":
        return this.compare(value, "===", test.value);
      case "unequal":
        return this.compare(value, "!==", test.value);
      case "keyed":
        return `${stringLiteral(test.name)} in ${value}`;
      case "type":
        if (test.type === "array") return `Array.isArray(${value})`;
        return `typeof ${value} === "${test.type}"`;
    }
  }

  private compare(code: string, operator: "===" | "!==", value: unknown): string {
    if (typeof value !== "object" || value === null)
      return `${code} ${operator} ${valueLiteral(value)}`;
    const json = canonicalJson(value);
    // A value that holds no key has only one JSON text, so its keys need no sorting.
    if (!json.includes('":')) return `JSON.stringify(${code}) ${operator} ${stringLiteral(json)}`;
    this.needs.add("sortedJson");
    return `sortedJson(${code}) ${operator} sortedJson(${valueLiteral(value)})`;
  }
}
