import type { Impact } from "../../../runtime/core/changes.js";
import type { Side } from "./finding.js";

/** When a rule applies, and its impact on each side where it can. */
export type Rule = { when: string } & Partial<Record<Side | "tool", Impact>>;

const NARROWS = { input: "breaking", output: "additive" } as const;
const WIDENS = { input: "additive", output: "breaking" } as const;
const BREAKS = { input: "breaking", output: "breaking" } as const;
const READS = { input: "behavioural", output: "behavioural" } as const;

/** By id. Users match on these ids, so one is never renamed or used for something else. */
export const RULES = {
  "tool-added": { tool: "additive", when: "A tool is new." },
  "tool-removed": { tool: "breaking", when: "A tool is gone." },
  "tool-replaced": { tool: "breaking", when: "`replacedBy` continues a tool in another." },
  "tool-split": { tool: "breaking", when: "`splitsInto` sends some calls on to another tool." },
  "impact-declared": {
    tool: "breaking",
    when: '`impact: "breaking"` says that the meaning changed.',
  },
  "listing-changed": {
    tool: "behavioural",
    when: "Between two MCP lists, a tool's `title`, `annotations`, `execution`, `icons` or `_meta` changes.",
  },
  "output-added": { output: "additive", when: "An output schema is declared for the first time." },
  "output-removed": { output: "breaking", when: "The output schema is withdrawn." },

  "field-added": {
    input: "additive",
    output: "additive",
    when: "An optional argument, or a field of an open result, is new.",
  },
  "field-unexpected": {
    output: "breaking",
    when: "A result has a new field that the older, closed schema refuses.",
  },
  "field-removed": {
    ...BREAKS,
    when: "A declared field is gone, from an open object or a closed one.",
  },
  "field-unlisted": {
    input: "behavioural",
    when: "A field is no longer named, but its object is now a map or free-form and takes it.",
  },
  "field-renamed": { ...BREAKS, when: "`renamed` gives a field another name." },
  "field-aliased": {
    input: "behavioural",
    when: "`renamed` with `alias` gives a field a second name.",
  },
  "alias-removed": {
    input: "breaking",
    when: "The older name of an aliased field is no longer accepted.",
  },
  "field-backfilled": {
    input: "breaking",
    when: "`backfilled` gives older calls a value that a newer call which omits the field does not get.",
  },
  "values-renamed": { ...BREAKS, when: "`renamedValues` maps a field's values to others." },
  "value-converted": {
    ...BREAKS,
    when: "`converted` says that a value keeps its type and changes its meaning.",
  },
  "required-added": {
    ...NARROWS,
    when: "A field becomes required, or is new and required, even with a default.",
  },
  "required-removed": { ...WIDENS, when: "A required field becomes optional." },
  "object-closed": {
    input: "behavioural",
    when: "An open object now restricts fields that it never declared.",
  },

  "type-changed": { ...BREAKS, when: "One type gives way to another." },
  "type-narrowed": { ...NARROWS, when: "A type, `null` included, is no longer allowed." },
  "type-widened": { ...WIDENS, when: "Another type is allowed." },
  "enum-narrowed": { ...NARROWS, when: "An `enum` or `const` is added or loses a value." },
  "enum-widened": { ...WIDENS, when: "An `enum` or `const` is removed or gains a value." },
  "union-narrowed": {
    ...NARROWS,
    when: "A branch of `anyOf` or `oneOf` is gone, and the others do not cover it.",
  },
  "union-widened": { ...WIDENS, when: "A new branch allows more." },
  "range-narrowed": { ...NARROWS, when: "A bound on a number is added or tightened." },
  "range-widened": { ...WIDENS, when: "A bound on a number is removed or loosened." },
  "multiple-narrowed": { ...NARROWS, when: "`multipleOf` refuses a number that was allowed." },
  "multiple-widened": { ...WIDENS, when: "`multipleOf` allows more numbers." },
  "length-narrowed": {
    ...NARROWS,
    when: "A bound on characters, items or fields is added or tightened.",
  },
  "length-widened": {
    ...WIDENS,
    when: "A bound on characters, items or fields is removed or loosened.",
  },
  "pattern-narrowed": { ...NARROWS, when: "A `pattern` is added or changed." },
  "pattern-widened": { ...WIDENS, when: "A `pattern` is removed or changed." },
  "format-narrowed": { ...NARROWS, when: "A checked `format` is added or changed." },
  "format-widened": { ...WIDENS, when: "A checked `format` is removed or changed." },
  "uniqueness-narrowed": { ...NARROWS, when: "`uniqueItems` is added." },
  "uniqueness-widened": { ...WIDENS, when: "`uniqueItems` is removed." },
  "contains-narrowed": { ...NARROWS, when: "`contains` asks for more." },
  "contains-widened": { ...WIDENS, when: "`contains` asks for less." },
  "keys-narrowed": {
    ...NARROWS,
    when: "An object takes fewer names: it is closed, or `propertyNames` is tightened.",
  },
  "keys-widened": {
    ...WIDENS,
    when: "An object takes more names: it is opened, or `propertyNames` is loosened.",
  },
  "dependency-narrowed": { ...NARROWS, when: "`dependentRequired` makes one field need another." },
  "dependency-widened": { ...WIDENS, when: "One field no longer needs another." },
  "exclusion-narrowed": {
    ...NARROWS,
    when: "`not`, or overlapping branches of `oneOf`, rule out more.",
  },
  "exclusion-widened": {
    ...WIDENS,
    when: "`not`, or overlapping branches of `oneOf`, rule out less.",
  },
  "constraint-narrowed": {
    ...NARROWS,
    when: "Fewer values are allowed in some other way, such as by `if`.",
  },
  "constraint-widened": { ...WIDENS, when: "More values are allowed in some other way." },

  "default-changed": {
    input: "breaking",
    when: "An optional field has another default, so a call that omits it means something else.",
  },
  "default-added": {
    input: "breaking",
    when: "An optional field gets a default, which a call that omits it did not ask for.",
  },
  "default-removed": {
    input: "breaking",
    when: "An optional field loses the default that a call which omits it counts on.",
  },
  "description-changed": {
    tool: "behavioural",
    ...READS,
    when: "The description of the tool, or of an existing field, is added, changed or removed.",
  },
  "examples-changed": {
    tool: "behavioural",
    when: "The examples that `showExamples` shows the model are added, changed or removed.",
  },
  "annotation-changed": {
    ...READS,
    when: "Other wording changes: `title`, `examples`, `deprecated`, an unchecked `format`, a vendor keyword, a default that no call uses.",
  },
  "order-changed": { ...READS, when: "Fields, enum values or branches come in another order." },
  respelled: {
    input: "additive",
    output: "additive",
    when: "The schema is written another way, and nothing else changed.",
  },
} satisfies Record<string, Rule>;

export type RuleId = keyof typeof RULES;

/** These breaks change what a call means, and lose no value. */
export function isAboutDefault(id: RuleId): boolean {
  return id === "default-changed" || id === "default-added" || id === "default-removed";
}

export function impactOf(id: RuleId, side: Side | "tool"): Impact {
  const rule: Rule = RULES[id];
  const impact = rule[side];
  if (impact === undefined) throw new Error(`The rule ${id} does not apply to the ${side} side.`);
  return impact;
}
