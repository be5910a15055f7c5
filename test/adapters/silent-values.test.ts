// Values that could vanish or change their meaning with every gate green. One project holds them all.
import { beforeAll, expect, test } from "vitest";
import { check } from "../../generator/commands/check/check.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { Scratch } from "../support/scratch.js";
import { integer, object, text, union } from "./harness.js";

const number = (description) => ({ ...integer, description });
const digits = (description) => ({ ...text, pattern: "^[1-9][0-9]*$", description });
const input = (fields, changes = "") => [{ input: object(fields) }, changes];
const output = (fields, changes = "") => [{ input: object({}), output: object(fields) }, changes];
const upgrade = (code) => `export const upgrade = (a: any) => (${code});`;
const branches = (a, b) => ({
  m: union(
    object({ k: { const: "a" }, t: number(a) }),
    object({ k: { const: "b" }, t: number(b) }),
  ),
});
const onlyA = upgrade('a.m.k === "a" ? { m: { k: "a", t: a.m.t * 1000 } } : a');
const seconds = input(branches("In seconds", "In seconds"));
const cents = [input({ amount: number("In dollars") }), input({ amount_cents: integer })];
const [TODO, UNCONVERTED, LOST] = [
  "adapter-unfinished",
  "adapter-skips-conversion",
  "adapter-loses-field",
];

// prettier-ignore
const CASES = {
  zero: [[input({ "n?": integer }), input({ "n?": integer, "x?": text })], upgrade("a.n ? { n: a.n } : {}"), LOST],
  empty: [[input({ "s?": text }), input({ "s?": text, "x?": text })], upgrade("a.s ? { s: a.s } : {}"), LOST],
  product: [[input({ price: integer, count: integer }), input({ total: integer })], upgrade("{ total: a.price * a.count }")],
  one_branch: [[seconds, input(branches("In ms", "In ms"), 'converted("m.t")')], onlyA, UNCONVERTED],
  other_branch_kept: [[seconds, input(branches("In ms", "In seconds"), 'converted("m.t")')], onlyA],
  undeclared: [cents, upgrade("{ amount_cents: a.amount }"), UNCONVERTED],
  undeclared_converted: [cents, upgrade("{ amount_cents: a.amount * 100 }")],
  undeclared_result: [[output({ total: number("In dollars") }), output({ total_cents: integer })], `${upgrade("a")} export const downgrade = (r: any) => ({ total: r.total_cents });`, UNCONVERTED],
  digits: [[input({ a: digits("In dollars") }), input({ a: digits("In cents") })], undefined, TODO],
  digits_passed_on: [[input({ a: digits("In dollars") }), input({ a: digits("In cents") }, 'converted("a")')], upgrade("a"), UNCONVERTED],
  titled: [[input({ t: { ...integer, title: "Seconds" } }), input({ t: { ...integer, title: "Milliseconds" } })], undefined, TODO],
  unsaid_between: [[input({ t: number("In seconds") }), input({ u: integer }, 'renamed("t", "u")'), input({ u: number("In ms") })], undefined, TODO],
  unsaid_in_result: [[output({ t: number("In seconds") }), output({ t: integer }), output({ t: number("In ms") })], undefined, TODO],
  answered_then_pruned: [[input({ t: integer }), input({ t: number("In ms") }, 'sameMeaning("t")')]],
  said_again: [[input({ t: number("In seconds") }), input({ t: integer }), input({ t: number("In secs") })]],
  unsaid_answered: [[input({ t: number("In seconds") }), input({ t: integer }), input({ t: number("In ms") }, 'sameMeaning("t")')]],
};

let problems;
beforeAll(async () => {
  const project = new Scratch();
  for (const [name, [versions, adapter]] of Object.entries(CASES)) {
    const entries = versions.map(
      ([schemas, changes], index) =>
        `${index + 1}: { ...${JSON.stringify(schemas)}, changes: [${changes}] }`,
    );
    project.tool(
      name,
      `versions: { ${entries} }`,
      'import { converted, sameMeaning } from "toolpin";',
    );
    if (adapter) project.write(`definitions/${name}/adapters/v1-to-v2.ts`, adapter);
  }
  await generate(project.root);
  ({ problems } = await check(project.root, { allowDrafts: true }));
}, 120_000);

test.for(Object.keys(CASES))("%s", (name) => {
  const codes = problems.filter(({ file }) => file.includes(`/${name}/`)).map(({ code }) => code);
  expect(codes).toEqual(CASES[name].slice(2));
});
