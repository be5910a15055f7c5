// The code for a few fields or members: one test after another. These two hold the user's own names
// and values, so they differ from tool to tool, and compiling each with ajv would be a quarter of gen.
import type { Json } from "../../../runtime/core/json.js";
import { accessor, stringLiteral, valueLiteral } from "../code.js";

/** The name of a function, or the verdict on every value. */
type Check = string | boolean;

type Fields = {
  /** Whether a value that is no object fails. */
  isObject: boolean;
  required: string[];
  named: { name: string; check: Check }[];
  others: Check;
};

/** A function that accepts these scalars. */
export function checkMembers(members: Json[]): string {
  const tests = members.map((member) => `data === ${valueLiteral(member)}`);
  return `(data) => ${tests.join(" || ") || "false"}`;
}

/** A function for `required`, `properties` and `additionalProperties`. No name may be inherited. */
export function checkFields({ isObject, required, named, others }: Fields): string {
  const read = (name: string): string => `data${accessor(name)}`;
  const tests = required.map((name) => `${read(name)} !== undefined`);
  for (const { name, check } of named) {
    if (check === true) continue;
    const test = applied(check, read(name));
    tests.push(required.includes(name) ? test : `(${read(name)} === undefined || ${test})`);
  }
  const faults = named.map(({ name }) => `key !== ${stringLiteral(name)}`);
  if (others !== false || faults.length === 0) faults.push(`!${applied(others, "data[key]")}`);
  const statements = [
    `if (typeof data !== "object" || data === null || Array.isArray(data)) return ${!isObject};`,
    ...(others === true
      ? []
      : [`for (const key in data) if (${faults.join(" && ")}) return false;`]),
    `return ${tests.join(" && ") || "true"};`,
  ];
  return `(data) => { ${statements.join(" ")} }`;
}

function applied(check: Check, value: string): string {
  return typeof check === "boolean" ? String(check) : `${check}(${value})`;
}
