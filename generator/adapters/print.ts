// Prints a mapping as a TypeScript function. What is not plain, laid-out.ts leaves to Prettier.
import { EACH, type Path } from "../../runtime/core/path.js";
import { accessor, keyLiteral, stringLiteral, valueLiteral } from "../support/code.js";
import { indented } from "../support/layout.js";
import {
  isCertain,
  isWhole,
  outcomesOf,
  todo,
  type Case,
  type Field,
  type Mapping,
  type ObjectMapping,
} from "./mapping.js";
import { Variables, type Need } from "./variables.js";

/** An expression, and the statements that must come before it. */
type Code = { before: string[]; value: string };

/** Where a value goes: a name for it, should it need one, and its type. */
type Slot = { name: string; type: string };

/** An arrow function of the value at `path`. `openings` are todos to put before the rest. */
type Lambda = {
  mapping: Mapping;
  parameter: string;
  path: Path;
  slot: Slot;
  openings?: string[];
  /** Wraps what the function returns. */
  wrap?: (value: string) => string;
};

/** Adds the helpers that the code calls to `needs`. `parameter` is empty if the body never reads it. */
export function printLambda(lambda: Lambda, needs: Set<Need>): { parameter: string; body: string } {
  return new Printer(needs).lambda(lambda);
}

class Printer {
  private readonly names: Variables;
  private readonly functions = new Map<string, string>();

  constructor(private readonly needs: Set<Need>) {
    this.names = new Variables(needs);
  }

  lambda(lambda: Lambda): { parameter: string; body: string } {
    const { mapping, parameter, path, slot, openings = [], wrap = (value) => value } = lambda;
    const isShort = isExpression(mapping);
    const { printed, isRead } = this.names.bind(path, parameter, () =>
      isShort
        ? [wrap(this.code(mapping, slot).value)]
        : this.deliver(mapping, slot, (value) => `return ${wrap(value)};`),
    );
    const first = openings.map((message) => this.check({ when: [[]], gives: todo(message) }, slot));
    // Whoever settles a todo needs the parameter, and until then noUnusedParameters must not object.
    const isAwaited = !isRead && (openings.length > 0 || !isWhole(mapping));
    if (isAwaited) first.push(`void ${parameter};`);
    const lines = isShort ? [`return ${printed.join("")};`] : printed;
    const value = mapping.kind === "carry" ? printed.join("") : `(${printed.join("")})`;
    const body = isShort && first.length === 0 ? value : block([...first, ...lines]);
    return { parameter: isRead || isAwaited ? parameter : "", body };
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
      `if (${this.names.condition(when)}) `,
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
        if (mapping.needsCast !== true) return plain(this.names.read(mapping.from));
        this.needs.add("proved");
        return plain(`proved(${this.names.read(mapping.from)})`);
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
        return plain(`${this.functions.get(mapping.id)}(${this.names.read(mapping.from)})`);
      case "recursive":
        return this.recursive(mapping);
    }
  }

  private choice(cases: Case[], otherwise: Mapping, slot: Slot): Code {
    const mapping: Mapping = { kind: "choice", cases, otherwise };
    if (!isExpression(mapping)) {
      const name = this.names.fresh(slot.name);
      const assign = this.deliver(
        mapping,
        { ...slot, name: "built" },
        (value) => `${name} = ${value};`,
      );
      return { before: [`let ${name}: ${slot.type};`, ...assign], value: name };
    }
    const arms = cases.map(
      ({ when, gives }) => `${this.names.condition(when)} ? ${this.code(gives, slot).value} : `,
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
    const literal = objectLiteral(entries);
    const assigned = mapping.fields.filter(isAssigned);
    if (assigned.length === 0) return { before, value: literal };

    const name = this.names.fresh(slot.name);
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
    const name = this.names.fresh("field");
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
    return `...undeclared(${this.names.read(from)}, ${valueLiteral(except)})`;
  }

  private collection({ kind, from, item, itemType }: Mapping & { kind: "list" | "map" }): string {
    const source = this.names.read(from);
    const { parameter, body } = this.names.scoped(() =>
      this.lambda({
        mapping: item,
        parameter: this.names.fresh(kind === "list" ? "item" : "value"),
        path: [...from, EACH],
        slot: { name: "built", type: itemType },
        ...(kind === "map" && { wrap: (value) => `[key, ${value}]` }),
      }),
    );
    if (kind === "map") {
      const convert = `([key, ${parameter}]): [string, ${itemType}] => ${body}`;
      return `Object.fromEntries(Object.entries(${source}).map(${convert}))`;
    }
    // The return type keeps literals narrow, and has tsc check the item's fields.
    const isTyped =
      item.kind === "recur" || (item.kind === "object" && item.fields.some(isAssigned));
    return `${source}.map((${parameter})${isTyped ? "" : `: ${itemType}`} => ${body})`;
  }

  private recursive({ id, from, fromType, type, body }: Mapping & { kind: "recursive" }): Code {
    const convert = this.names.fresh("convert");
    this.functions.set(id, convert);
    const printed = this.names.scoped(() => {
      const slot = { name: "built", type };
      return this.lambda({ mapping: body, parameter: this.names.fresh("node"), path: from, slot });
    });
    return {
      before: [
        `const ${convert} = (${printed.parameter}: ${fromType}): ${type} => ${printed.body};`,
      ],
      value: `${convert}(${this.names.read(from)})`,
    };
  }
}

function plain(value: string): Code {
  return { before: [], value };
}

function block(lines: string[]): string {
  return `{\n${indented(lines.join("\n"))}\n}`;
}

function objectLiteral(entries: string[]): string {
  if (entries.length > 2) return block(entries.map((entry) => `${entry},`));
  return entries.length === 0 ? "{}" : `{ ${entries.join(", ")} }`;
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
