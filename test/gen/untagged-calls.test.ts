// Under the stable scheme, gen refuses a step after which one untagged call has two meanings.
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { generate } from "../../dist/generator/commands/gen/generate.js";
import { Scratch } from "../support/scratch.js";

const STABLE = { "toolpin.config.json": '{ "scheme": "stable" }' };
const IMPORTS = 'import { converted, sameMeaning } from "toolpin";';

const text = { type: "string" };
const integer = { type: "integer" };
const flag = { type: "boolean" };
const usually = (schema, value) => ({ ...schema, default: value });

/** A name that ends in `?` is optional. */
function fields(named) {
  const names = Object.keys(named);
  return {
    type: "object",
    properties: Object.fromEntries(names.map((name) => [name.replace("?", ""), named[name]])),
    required: names.filter((name) => !name.endsWith("?")),
  };
}

const version = (named, changes = "", more = "") =>
  `{ input: ${JSON.stringify(fields(named))}, changes: [${changes}], ${more} }`;

/** `upgrade` is the first step's hand-written adapter. */
function write(project, name, { versions, upgrade = "", more = "" }) {
  const numbered = versions.map((one, index) => `${index + 1}: ${one}`);
  project.tool(name, `${more} versions: { ${numbered.join(",\n")} }`, IMPORTS);
  if (upgrade)
    project.write(`definitions/${name}/adapters/v1-to-v2.ts`, `export const upgrade = ${upgrade};`);
  return project;
}

async function gen(tools) {
  const project = new Scratch(STABLE);
  for (const [name, tool] of Object.entries(tools)) write(project, name, tool);
  return JSON.parse((await project.cli("gen", "--json")).stdout);
}

const about = (found, name) => found.filter(({ file }) => file === `definitions/${name}/tool.ts`);

const dollars = version({ amount: integer });
const toCents = "(args) => ({ amount: args.amount * 100 })";
const manyValues = { enum: Array.from({ length: 2500 }, (_, index) => `v${index}`) };

const AMBIGUOUS = {
  converted: {
    versions: [dollars, version({ amount: integer }, 'converted("amount")')],
    upgrade: toCents,
    says: /As v1, \{"amount":(\d+)\} gives the handler \{"amount":\1(00)\}; as v2 it gives \{"amount":\1\}/,
  },
  converted_before_the_adapter_is_written: {
    versions: [dollars, version({ amount: integer }, 'converted("amount")')],
    says: /\{"amount":\d+\} fits both, and v2 changes what "amount" means/,
  },
  converted_for_values_that_no_sample_has: {
    versions: [version({ "path?": text }), version({ "path?": text }, 'converted("path")')],
    upgrade: '(args) => (args.path === "~" ? { path: "/home" } : args)',
    says: /changes what "path" means/,
  },
  declared_breaking: {
    versions: [version({ q: text }), version({ q: text }, "", 'impact: "breaking"')],
    upgrade: "(args) => ({ q: args.q.trim() })",
    says: /changes what a call means/,
  },
  changed_default: {
    versions: [10, 100].map((limit) => version({ "limit?": usually(integer, limit) })),
    says: /As v1, \{\} gives the handler \{"limit":10\}; as v2 it gives \{"limit":100\}/,
  },
  changed_default_of_a_renamed_field: {
    versions: [
      version({ "max?": usually(integer, 10) }),
      version({ "limit?": usually(integer, 100) }, 'renamed("max", "limit")'),
    ],
    says: /As v1, \{\} gives/,
  },
  changed_default_in_the_items_of_an_optional_list: {
    versions: [1, 2].map((count) =>
      version({ "rows?": { type: "array", items: fields({ "n?": usually(integer, count) }) } }),
    ),
    says: /As v1, \{"rows":\[\{\}\]\} gives/,
  },
  swapped_fields: {
    versions: [
      version({ from: text, to: text }),
      version({ from: text, to: text }, 'renamed("from", "to"), renamed("to", "from")'),
    ],
    says: /As v1/,
  },
  swapped_values_among_many: {
    versions: [
      version({ kind: manyValues }),
      version({ kind: manyValues }, 'renamedValues("kind", { v2400: "v2401", v2401: "v2400" })'),
    ],
    says: /\{"kind":"v2400"\} gives the handler \{"kind":"v2401"\}/,
  },
  renamed_free_text_of_a_field_that_left_and_came_back: {
    versions: [
      version({ state: text }),
      version({ status: text }, 'renamed("state", "status")'),
      version({ state: text }, 'renamed("status", "state"), renamedValues("state", { a: "b" })'),
    ],
    at: 3,
    says: /\{"state":"a"\} gives the handler \{"state":"b"\}/,
  },
  backfill_unlike_the_default: {
    versions: [
      version({ "q?": text }),
      version(
        { "query?": text, "safe?": usually(flag, true) },
        'renamed("q", "query"), backfilled("safe", false)',
      ),
    ],
    says: /\{"safe":false\}; as v2 it gives \{"safe":true\}/,
  },
  dropped_field_that_returns: {
    versions: [
      version({ "dry?": usually(flag, true) }),
      version({}, 'dropped("dry", { as: true })'),
      version({ "dry?": usually(flag, false) }),
    ],
    says: /\{"dry":true\}; as v\d it gives \{"dry":false\}/,
  },
  hand_written_adapter: {
    versions: [version({ n: integer }), version({ n: { ...integer, maximum: 100 } })],
    upgrade: "(args) => ({ n: args.n === 0 ? 100 : Math.min(args.n, 100) })",
    says: /\{"n":0\} gives the handler \{"n":100\}/,
  },
  later_additive_version: {
    versions: [
      dollars,
      version({ "total?": integer, id: text }, 'renamed("amount", "total"), backfilled("id", "x")'),
      version({ "total?": integer, "id?": text, "amount?": integer }),
    ],
    says: /out of a v3 call/,
  },
  old_name_kept_as_an_alias: {
    versions: [
      version({ q: text, "n?": usually(integer, 1) }),
      version({ query: text, "n?": usually(integer, 2) }, 'renamed("q", "query", { alias: true })'),
    ],
    says: /As v1, \{"q":/,
  },
  second_major_that_still_overlaps: {
    versions: [
      version({ "n?": usually(integer, 1), "a?": text }),
      version({ "n?": usually(integer, 2), "a?": text }, "", 'untagged: "older"'),
      version({ "n?": usually(integer, 2), "b?": text }, 'renamed("a", "b")'),
    ],
    at: 3,
    says: /out of a v3 call/,
  },
  step_after_an_imported_history: {
    more: "unversioned: [2],",
    versions: [1, 2, 3].map((n) => version({ "n?": usually(integer, n) })),
    at: 3,
    says: /As v2, \{\} gives the handler \{"n":2\}/,
  },
};

const open = "verbatim: true";

const CLEAR = {
  rename: { versions: [version({ q: text }), version({ query: text }, 'renamed("q", "query")')] },
  optional_rename: {
    versions: [
      version({ "q?": usually(text, "*") }),
      version({ "query?": usually(text, "*") }, 'renamed("q", "query")'),
    ],
  },
  optional_rename_in_open_objects: {
    versions: [
      version({ "q?": text }, "", open),
      version({ "query?": text }, 'renamed("q", "query")', open),
    ],
  },
  required_field_in_open_objects: {
    versions: [
      version({ q: text }, "", open),
      version({ q: text, team: text }, 'backfilled("team", "support")', open),
    ],
  },
  field_made_required: {
    versions: [version({ "team?": text }), version({ team: text }, 'backfilled("team", "x")')],
  },
  narrowed_with_a_stub: {
    versions: [version({ n: integer }), version({ n: { ...integer, maximum: 100 } })],
  },
  narrowed_by_hand: {
    versions: [version({ n: integer }), version({ n: { ...integer, maximum: 100 } })],
    upgrade: "(args) => ({ n: Math.min(args.n, 100) })",
  },
  removed_value: {
    versions: [
      version({ state: { enum: ["open", "done"] } }),
      version(
        { state: { enum: ["open", "closed"] } },
        'renamedValues("state", { done: "closed" })',
      ),
    ],
  },
  converted_under_a_new_optional_name: {
    versions: [
      version({ "wait?": usually(integer, 30) }),
      version({ "ms?": usually(integer, 30000) }, 'renamed("wait", "ms"), converted("ms")'),
    ],
    upgrade: "(args) => ({ ms: args.wait * 1000 })",
  },
  only_the_result_changes_its_meaning: {
    versions: [dollars, version({ amount: integer }, 'sameMeaning("")', 'impact: "breaking"')],
  },
  imported_history: {
    more: "unversioned: [3],",
    versions: [1, 2, 3].map((n) => version({ "n?": usually(integer, n) })),
  },
  settled: {
    versions: [dollars, version({ amount: integer }, 'converted("amount")', 'untagged: "refused"')],
    upgrade: toCents,
  },
  settled_before_a_later_todo: {
    versions: [
      version({ "n?": usually(integer, 1) }),
      version({ "n?": usually(integer, 2) }, "", 'untagged: "older"'),
      version({ "n?": usually(integer, 2), id: text }),
    ],
  },
  declared_for_a_hand_written_adapter: {
    versions: [
      version({ n: integer }),
      version({ n: { ...integer, maximum: 100 } }, "", 'untagged: "older"'),
    ],
    upgrade: "(args) => ({ n: args.n === 77 ? 7 : Math.min(args.n, 100) })",
  },
};

const NEEDLESS = {
  on_a_rename: {
    versions: [
      version({ "q?": text }),
      version({ "query?": text }, 'renamed("q", "query")', 'untagged: "older"'),
    ],
  },
  on_an_additive_step: {
    versions: [dollars, version({ amount: integer, "note?": text }, "", 'untagged: "older"')],
  },
};

describe("an ambiguous step", () => {
  let problems;
  beforeAll(async () => void ({ problems } = await gen(AMBIGUOUS)));

  test.each(Object.keys(AMBIGUOUS))("%s", (name) => {
    const { says, at = 2 } = AMBIGUOUS[name];
    const [problem, ...others] = about(problems, name);
    expect(others).toEqual([]);
    expect(problem.code).toBe("untagged-call-ambiguous");
    expect(problem.message).toMatch(says);
    expect(problem.remedy).toContain("Rename the field");
    expect(problem.remedy).toMatch(`to v${at} either untagged: "older"`);
  });
});

describe("a step with one meaning for each call", () => {
  let report;
  beforeAll(async () => void (report = await gen({ ...CLEAR, ...NEEDLESS })));

  test("is accepted, with no warning", () => {
    expect(report.problems ?? []).toEqual([]);
    expect(Object.keys(CLEAR).flatMap((name) => about(report.warnings, name))).toEqual([]);
  });

  test.each(Object.keys(NEEDLESS))("untagged is reported %s", (name) => {
    expect(about(report.warnings, name).map(({ code }) => code)).toEqual(["untagged-needless"]);
  });
});

test("an author gets from a changed unit to a published version, one message at a time", async () => {
  const amount = (unit) => ({ amount: { ...integer, description: `In ${unit}.` } });
  const project = new Scratch(STABLE);
  const define = (...rest) =>
    write(project, "pay", {
      versions: [version(amount("dollars")), version(amount("cents"), ...rest)],
    });

  define();
  expect((await project.must("gen")).stdout).toContain('converted("amount")');
  define('converted("amount")');
  const before = project.snapshot();
  expect((await project.cli("gen")).output).toContain("untagged-call-ambiguous");
  expect(project.snapshot()).toEqual(before);
  define('converted("amount")', 'untagged: "older"');
  expect((await project.must("gen")).stdout).toMatch(/Left to do/);
  project.write("definitions/pay/adapters/v1-to-v2.ts", `export const upgrade = ${toCents};`);
  expect((await project.must("gen")).stdout).not.toMatch(/untagged|Left to do/);
  await project.must("publish");
});

test("a project that moves to stable adds the line to a published step", async () => {
  const limits = (more) => ({
    versions: [
      version({ "n?": usually(integer, 1) }),
      version({ "n?": usually(integer, 2) }, "", more),
    ],
  });
  const project = write(new Scratch(), "list", limits(""));
  await project.must("publish");
  project.write("toolpin.config.json", STABLE["toolpin.config.json"]);
  for (const command of ["gen", "check"])
    expect((await project.cli(command)).output).toContain("too late to rename the field");
  write(project, "list", limits('untagged: "older"'));
  for (const command of ["gen", "publish", "check"]) await project.must(command);
});

test.each([
  ["a file that it imports", 'import { factor } from "../../../lib/factor.js";'],
  ["the environment", "const factor = Number(process.env.TOOLPIN_TEST_FACTOR);"],
])("gen runs an adapter again when %s changes", async (_, preamble) => {
  const versions = [
    version({ amount: integer, "unit?": text }),
    version({ amount: integer, unit: text }, "", 'adapter: "custom"'),
  ];
  const project = write(new Scratch(STABLE), "pay", { versions });
  project.write(
    "definitions/pay/adapters/v1-to-v2.ts",
    `${preamble}\nexport const upgrade = ({ amount, unit = "usd" }) => ({ amount: amount * factor, unit });`,
  );
  onTestFinished(() => void vi.unstubAllEnvs());
  function genWith(factor) {
    project.write("lib/factor.ts", `export const factor = ${factor};`);
    vi.stubEnv("TOOLPIN_TEST_FACTOR", String(factor));
    return generate(project.root);
  }
  await genWith(1);
  await expect(genWith(100)).rejects.toMatchObject({
    problems: [{ code: "untagged-call-ambiguous" }],
  });
});
