import { expect, test } from "vitest";
import { compareContracts } from "../../generator/analysis/diff/compare.js";
import { open, planOf, text } from "../adapters/harness.js";
import { isTrueWitness } from "./oracle.js";

const before = open({ a: text, "b?": text });
const compare = (older, newer) => compareContracts({ input: older }, { input: newer }).findings;

test.for([
  ["two open branches", { anyOf: [open({ x: text }), open({ y: text })] }, "is new and required"],
  [
    "a new tag",
    { oneOf: [open({ k: { const: 1 }, a: text }), open({ k: { const: 2 } })] },
    '"f.k" is new',
  ],
  [
    "a branch that takes everything",
    { oneOf: [before, open({ "c?": text })] },
    "exactly one branch",
  ],
  [
    "branches that overlap",
    { oneOf: [open({ a: text }), open({ b: text })] },
    "exactly one branch",
  ],
  ["a not", { ...open({ a: text }), not: { required: ["b"] } }, "must now avoid"],
] as const)(
  "an object that is put under %s gets a witness and a true reason",
  ([, union, reason]) => {
    const [older, newer] = [open({ f: before }), open({ f: union })];
    const breaks = compare(older, newer).filter(({ impact }) => impact === "breaking");
    const messages = breaks.map(({ message }) => message).join("\n");
    expect(messages).toContain(reason);
    expect(messages).not.toContain("still valid");
    for (const found of breaks)
      expect(isTrueWitness(found, { input: older }, { input: newer })).toBe(true);
  },
);

test("a call that the union still takes is said to be valid", () => {
  const union = { anyOf: [open({ a: text }), open({ c: text })] };
  expect(compare(open({ f: before }), open({ f: union }))).toContainEqual(
    expect.objectContaining({ path: "f.b", message: expect.stringContaining("still valid") }),
  );
});

/** Each of 24 definitions refers to them all, and describes each reference in its own words. */
function mutual(fieldsOfLast, wordingOfLast = {}) {
  const numbers = Array.from({ length: 24 }, (_, index) => index);
  const links = (from) =>
    Object.fromEntries(
      numbers.map((to) => [
        `to${to}?`,
        { $ref: `#/$defs/N${to}`, description: `${from} to ${to}` },
      ]),
    );
  const $defs = Object.fromEntries(numbers.map((index) => [`N${index}`, open(links(index))]));
  $defs.N23 = { ...open({ ...links(23), ...fieldsOfLast }), ...wordingOfLast };
  return { ...open({ start: { $ref: "#/$defs/N0" } }), $defs };
}

test.for([
  ["field-added", mutual({ "note?": text }), "start.to23.note", true],
  ["annotation-changed", mutual({}, { title: "Last" }), "start.to23", true],
  ["required-added", mutual({ note: text }), "start.to23.note", false],
] as const)(
  "%s among definitions that all refer to each other is one finding",
  async ([rule, newer, path, isWhole]) => {
    expect(compare(mutual({}), newer)).toMatchObject([{ rule, path }]);
    const { adapters } = await planOf([{ input: mutual({}) }, { input: newer }]);
    expect(adapters[0].todos.length === 0).toBe(isWhole);
  },
);
