// Prints a mapping as a TypeScript function. Prettier lays it out afterwards.
import { EACH, startsWith, type Path } from "../../runtime/schema/path.js";
import { accessor, keyLiteral, stringLiteral, valueLiteral } from "../emit/code.js";
import { isCertain, outcomesOf, todo } from "./mapping.js";
import type { Case, Condition, Field, Mapping, ObjectMapping, Test } from "./mapping.js";

/** What printed code calls. The module that holds it must import or declare these. */
export type Need = "refuse" | "todo" | "undeclared" | "absent";

/** An expression, and the statements that must come before it. */
type Code = { before: string[]; value: string };

/** Where a value goes: a name for it, should it need one, and its type. */
type Slot = { name: string; type: string };

const RESERVED = `args result key refuse todo undeclared absent upgrade downgrade undefined arguments
  eval await break case catch class const continue debugger default delete do else enum export extends
  false finally for function if implements import in instanceof interface let new null package private
  protected public return static super switch this throw true try typeof var void while with yield`;

/** An arrow function of `parameter`. What it calls is added to `needs`. */
export function printFunction(
  mapping: Mapping,
  parameter: string,
  returnType: string,
  needs: Set<Need>,
  opening?: string,
): string {
  const printer = new Printer(needs);
  const slot = { name: parameter === "args" ? "next" : "older", type: returnType };
  const { name, body } = printer.bind([], parameter, () => printer.body(mapping, slot, opening));
  return `(${name}) => ${body}`;
}

class Printer {
  private readonly taken = new Set(RESERVED.split(/\s+/));
  private readonly variables: { path: Path; name: string; isRead: boolean }[] = [];
  private readonly functions = new Map<string, string>();

  constructor(private readonly needs: Set<Need>) {}

  /** Prints with a variable for the value at `path`. Its name comes back empty if nothing read it. */
  bind(path: Path, name: string, print: () => string): { name: string; body: string } {
    const variable = { path, name, isRead: false };
    this.variables.push(variable);
    const body = print();
    this.variables.pop();
    return { name: variable.isRead ? name : "", body };
  }

  /** An arrow function's body. */
  body(mapping: Mapping, slot: Slot, opening?: string): string {
    if (isExpression(mapping) && !opening) return `(${this.code(mapping, slot).value})`;
    const first = opening ? [this.check({ when: [[]], gives: todo(opening) }, slot)] : [];
    return block([...first, ...this.deliver(mapping, slot, (value) => `return ${value};`)]);
  }

  /** Statements that end by handing the value to `use`. */
  private deliver(mapping: Mapping, slot: Slot, use: (value: string) => string): string[] {
    if (mapping.kind === "choice" && !isExpression(mapping)) {
      return [this.branches(mapping, (outcome) => this.deliver(outcome, slot, use))];
    }
    const { before, value } = this.code(mapping, slot);
    return [...before, use(value)];
  }

  private branches(
    { cases, otherwise }: Pick<Field, "cases" | "otherwise">,
    print: (outcome: Mapping) => string[],
  ): string {
    const arms = cases.map(({ when, gives }): [string, string[]] => [
      `if (${this.condition(when)}) `,
      print(gives),
    ]);
    if (otherwise) arms.push(["", print(otherwise)]);
    const isShort = arms.length === 1 && arms[0]?.[1].length === 1;
    return arms
      .map(([head, lines]) => {
        const line = head + lines.join("");
        return isShort && line.length < 96 && !line.includes("\n") ? line : head + block(lines);
      })
      .join(" else ");
  }

  private code(mapping: Mapping, slot: Slot): Code {
    switch (mapping.kind) {
      case "carry":
        return plain(this.read(mapping.from));
      case "value":
        return plain(valueLiteral(mapping.value));
      case "todo":
      case "refuse":
        this.needs.add(mapping.kind);
        return plain(`${mapping.kind}(${stringLiteral(mapping.message)})`);
      case "choice":
        return this.choice(mapping.cases, mapping.otherwise, slot);
      case "object":
        return this.object(mapping, slot);
      case "list":
      case "map":
        return plain(this.collection(mapping));
      case "recur":
        return plain(`${this.functions.get(mapping.id)}(${this.read(mapping.from)})`);
      case "recursive":
        return this.recursive(mapping);
    }
  }

  private choice(cases: Case[], otherwise: Mapping, slot: Slot): Code {
    const mapping: Mapping = { kind: "choice", cases, otherwise };
    if (!isExpression(mapping)) {
      const name = this.freshName(slot.name);
      const assign = this.deliver(
        mapping,
        { ...slot, name: "built" },
        (value) => `${name} = ${value};`,
      );
      return { before: [`let ${name}: ${slot.type};`, ...assign], value: name };
    }
    const arms = cases.map(
      ({ when, gives }) => `${this.condition(when)} ? ${this.code(gives, slot).value} : `,
    );
    return plain(arms.join("") + this.code(otherwise, slot).value);
  }

  private object(mapping: ObjectMapping, slot: Slot): Code {
    const before = mapping.checks.map((check) => this.check(check, slot));
    const entries = mapping.others ? [this.others(mapping.others)] : [];
    if (mapping.inherited.length > 0) {
      this.needs.add("absent");
      entries.push(`...absent<${mapping.inherited.map(stringLiteral).join(" | ")}>()`);
    }
    for (const field of mapping.fields.filter((one) => !isAssigned(one))) {
      const code = this.entry(field);
      before.push(...code.before);
      entries.push(code.value);
    }
    const literal = `{${entries.length > 2 ? "\n" : ""}${entries.join(", ")}}`;
    const assigned = mapping.fields.filter(isAssigned);
    if (assigned.length === 0) return { before, value: literal };

    const name = this.freshName(slot.name);
    const assignments = assigned.map((field) =>
      this.branches(field, (outcome) =>
        this.deliver(outcome, field, (value) => `${name}${accessor(field.name)} = ${value};`),
      ),
    );
    return {
      before: [...before, `const ${name}: ${mapping.type} = ${literal};`, ...assignments],
      value: name,
    };
  }

  private check({ when, gives }: Case, slot: Slot): string {
    const call = this.code(gives, slot).value;
    // As a bare statement, a call that never returns would make the rest unreachable for tsc.
    if (isCertain(when)) return `void ${call};`;
    return this.branches({ cases: [{ when, gives }] }, () => [`${call};`]);
  }

  /** A field within an object literal. */
  private entry(field: Field): Code {
    const key = keyLiteral(field.name);
    const { cases, otherwise } = field;
    if (otherwise !== undefined) {
      const code =
        cases.length === 0 ? this.code(otherwise, field) : this.choice(cases, otherwise, field);
      return { before: code.before, value: code.value === key ? key : `${key}: ${code.value}` };
    }
    // Assigning to `__proto__` would set the prototype; spreading makes an ordinary field.
    const name = this.freshName("field");
    const assign = this.branches(field, (outcome) =>
      this.deliver(outcome, { ...field, name: "built" }, (value) => `${name} = ${value};`),
    );
    return {
      before: [`let ${name}: ${field.type} = undefined;`, assign],
      value: `...(${name} === undefined ? undefined : { ${key}: ${name} })`,
    };
  }

  private others({ from, except }: NonNullable<ObjectMapping["others"]>): string {
    this.needs.add("undeclared");
    return `...undeclared(${this.read(from)}, ${valueLiteral(except)})`;
  }

  private collection({ kind, from, item, itemType }: Mapping & { kind: "list" | "map" }): string {
    const source = this.read(from);
    const wanted = this.freshName(kind === "list" ? "item" : "value");
    const { name, body } = this.bind([...from, EACH], wanted, () => {
      const slot = { name: "built", type: itemType };
      if (kind === "list") return this.body(item, slot);
      if (isExpression(item)) return `[key, ${this.code(item, slot).value}]`;
      return block(this.deliver(item, slot, (value) => `return [key, ${value}];`));
    });
    this.taken.delete(wanted);
    if (kind === "list") return `${source}.map((${name}): ${itemType} => ${body})`;
    const convert = `([key, ${name}]): [string, ${itemType}] => ${body}`;
    return `Object.fromEntries(Object.entries(${source}).map(${convert}))`;
  }

  private recursive(mapping: Mapping & { kind: "recursive" }): Code {
    const convert = this.freshName("convert");
    this.functions.set(mapping.id, convert);
    const { name, body } = this.bind(mapping.from, this.freshName("node"), () =>
      this.body(mapping.body, { name: "built", type: mapping.type }),
    );
    return {
      before: [`const ${convert} = (${name}: ${mapping.fromType}): ${mapping.type} => ${body};`],
      value: `${convert}(${this.read(mapping.from)})`,
    };
  }

  private condition(condition: Condition): string {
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
        return `${value} === ${valueLiteral(test.value)}`;
      case "unequal":
        return typeof test.value === "object" && test.value !== null
          ? `JSON.stringify(${value}) !== ${stringLiteral(JSON.stringify(test.value))}`
          : `${value} !== ${valueLiteral(test.value)}`;
      case "keyed":
        return `${stringLiteral(test.name)} in ${value}`;
      case "type":
        return test.type === "array"
          ? `Array.isArray(${value})`
          : `typeof ${value} === "${test.type}"`;
    }
  }

  private read(path: Path): string {
    const variable = this.variables.findLast((one) => startsWith(path, one.path));
    if (variable === undefined) throw new Error("An adapter reads outside its argument.");
    variable.isRead = true;
    const names = path.slice(variable.path.length);
    return variable.name + names.map((name) => accessor(String(name))).join("");
  }

  private freshName(wanted: string): string {
    const isUsable = /^[a-z]\w*$/.test(wanted) && !(wanted in Object.prototype);
    const base = isUsable ? wanted : "built";
    let name = base;
    for (let count = 2; this.taken.has(name); count += 1) name = `${base}${count}`;
    this.taken.add(name);
    return name;
  }
}

function plain(value: string): Code {
  return { before: [], value };
}

function block(lines: string[]): string {
  return `{\n${lines.join("\n")}\n}`;
}

/** An optional field is assigned after its object is made, so that it is never `undefined`. */
function isAssigned({ name, otherwise }: Field): boolean {
  return otherwise === undefined && !(name in Object.prototype);
}

function isExpression(mapping: Mapping): boolean {
  if (mapping.kind === "choice") return outcomesOf(mapping).every(isExpression);
  if (mapping.kind !== "object") return mapping.kind !== "recursive";
  const isInline = (field: Field): boolean =>
    field.otherwise !== undefined && outcomesOf(field).every(isExpression);
  return mapping.checks.length === 0 && mapping.fields.every(isInline);
}
