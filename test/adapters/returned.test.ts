import { beforeAll, describe, expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

const IMPORTS = 'import { returned, reused } from "toolpin";';
const TEXT = "Type.Optional(Type.String())";
const input = (fields = "") => `input: Type.Object({ id: Type.Integer(), ${fields} })`;
const listOf = (fields, options = "{}") =>
  `items: Type.Optional(Type.Array(Type.Object({ ${fields} }, ${options})))`;
const OPEN = "{ additionalProperties: true }";

/** Each tool's fields in v1, the drop in v2, its fields in v3, and v3's changes. */
const HISTORIES = {
  same: [`note: ${TEXT}`, 'dropped("note")', `note: ${TEXT}`, 'returned("note")'],
  other: [`note: ${TEXT}`, 'dropped("note")', `note: ${TEXT}`, 'reused("note")'],
  silent: [`note: ${TEXT}`, 'dropped("note")', `note: ${TEXT}`, ""],
  ignored: [
    `note: ${TEXT}`,
    'dropped("note", { ignore: true })',
    `note: ${TEXT}`,
    'returned("note")',
  ],
  unrelated: [
    `note: ${TEXT}`,
    'dropped("note", { ignore: true })',
    `note: ${TEXT}`,
    'reused("note")',
  ],
  narrowed: [
    `note: ${TEXT}`,
    'dropped("note")',
    "note: Type.Optional(Type.String({ maxLength: 3 }))",
    'returned("note")',
  ],
  flag: [
    "dry: Type.Boolean()",
    'dropped("dry", { as: false })',
    "dry: Type.Optional(Type.Boolean({ default: true }))",
    'returned("dry")',
  ],
  grown: [
    listOf("a: Type.String()", OPEN),
    'dropped("items")',
    listOf("a: Type.String(), erase: Type.Optional(Type.Boolean())", OPEN),
    'returned("items")',
  ],
  by_hand: [`note: ${TEXT}`, 'dropped("note")', `note: ${TEXT}`, 'returned("note")'],
};

function history([first, drop, last, changes], upTo = 3) {
  const versions = [
    `1: { ${input(first)} }`,
    `2: { ${input()}, changes: [${drop}] }`,
    `3: { ${input(last)}, changes: [${changes}] }`,
  ];
  return `versions: { ${versions.slice(0, upTo).join(", ")} }`;
}

const echo = (names) => Object.fromEntries(names.map((name) => [name, async (args) => args]));

describe("a field returns after the step that dropped it was published", () => {
  const project = new Scratch({
    "definitions/by_hand/adapters/v1-to-v2.ts": "export const upgrade = ({ id }) => ({ id });",
  });
  const handlers = echo(Object.keys(HISTORIES));
  let before, toolbox, generated;
  const call = (name, args) => toolbox.dispatch({ name, arguments: { id: 1, ...args } });

  beforeAll(async () => {
    for (const [name, steps] of Object.entries(HISTORIES))
      project.tool(name, history(steps, 2), IMPORTS);
    await project.must("gen");
    await project.must("publish");
    before = (await project.load()).createToolbox({ handlers });
    for (const [name, steps] of Object.entries(HISTORIES))
      project.tool(name, history(steps), IMPORTS);
    generated = await project.must("gen");
    await project.must("publish");
    await project.must("check");
    toolbox = (await project.load()).createToolbox({ handlers });
  }, 120_000);

  test.each(["same", "ignored", "narrowed", "by_hand"])("%s: the value arrives", async (name) => {
    const answer = await call(`${name}_v1`, { note: "abc" });
    expect(answer.result).toEqual({ id: 1, note: "abc" });
    expect(answer.warnings ?? []).not.toContainEqual(expect.objectContaining({ code: "ignored" }));
    expect((await call(`${name}_v1`, {})).result).toEqual({ id: 1 });
  });

  test.each([true, false])("a required %s arrives in place of the new default", async (dry) => {
    expect((await call("flag_v1", { dry })).result).toEqual({ id: 1, dry });
  });

  test("a reused name changes nothing", async () => {
    expect(await call("other_v1", { note: "a" })).toMatchObject({
      error: "schema_migration_failed",
    });
    const answer = await call("unrelated_v1", { note: "a" });
    expect(answer.result).toEqual({ id: 1 });
    expect(answer.warnings).toContainEqual(expect.objectContaining({ code: "ignored" }));
  });

  test("gen asks only where no line says which field it is", async () => {
    expect(generated.output.match(/returns in v3/g)).toHaveLength(1);
    expect(generated.output).toContain('Add returned("note") to the changes of v3');
    expect(await call("silent_v1", { note: "a" })).toMatchObject({
      error: "schema_migration_failed",
    });
  });

  test("a value that no longer fits, or would be read another way, is refused", async () => {
    const refused = { error: "schema_migration_failed" };
    expect(await call("narrowed_v1", { note: "too long" })).toMatchObject(refused);
    expect(await call("grown_v1", { items: [{ a: "x", erase: true }] })).toMatchObject(refused);
    const items = [{ a: "x", extra: 1 }];
    expect((await call("grown_v1", { items })).result).toEqual({ id: 1, items });
  });

  test("an approval from within the gap does not cover the carried value", async () => {
    const pins = { ignored: 1 };
    const redeployed = async (args) => {
      const sent = { name: "ignored_v1", arguments: args };
      const approved = (await before.start({ pins })).prepare(sent);
      return (await toolbox.start({ pins })).dispatch(sent, { approved });
    };
    expect(await redeployed({ id: 1, note: "a" })).toMatchObject({ error: "not_authorized" });
    expect((await redeployed({ id: 1 })).result).toEqual({ id: 1 });
  });
});

test("a field of a list's items is carried through renames, by a line on a later version", async () => {
  const rows = (name, fields = "") =>
    input(`${name}: Type.Array(Type.Object({ n: Type.Integer(), ${fields} }))`);
  const project = new Scratch().tool(
    "a",
    `versions: {
      1: { ${rows("rows", `note: ${TEXT}`)} },
      2: { ${rows("rows")}, changes: [dropped("rows[].note")] },
      3: { ${rows("lines", `note: ${TEXT}`)}, changes: [renamed("rows", "lines")] },
      4: { ${rows("lines", `memo: ${TEXT}`)}, changes: [renamed("lines[].note", "lines[].memo"), returned("lines[].memo")] },
    }`,
    IMPORTS,
  );
  await project.must("gen");
  const toolbox = (await project.load()).createToolbox({ handlers: echo(["a"]) });
  const sent = { id: 1, rows: [{ n: 1 }, { n: 2, note: "x" }] };
  expect((await toolbox.dispatch({ name: "a_v1", arguments: sent })).result).toEqual({
    id: 1,
    lines: [{ n: 1 }, { n: 2, memo: "x" }],
  });
});

test("a line that cannot be honoured fails gen", async () => {
  const wait = (unit) => `wait: Type.Optional(Type.Number({ description: "In ${unit}." }))`;
  const note = `note: ${TEXT}`;
  const project = new Scratch()
    .tool(
      "unit",
      history([wait("seconds"), 'dropped("wait")', wait("milliseconds"), 'returned("wait")']),
      IMPORTS,
    )
    .tool("fresh", history(["", "", note, 'returned("note")']), IMPORTS)
    .tool("typo", history([note, 'dropped("note")', note, 'returned("nite")']), IMPORTS)
    .tool(
      "both",
      history([note, 'dropped("note")', note, 'returned("note"), reused("note")']),
      IMPORTS,
    );
  const { code, stderr } = await project.cli("gen");
  expect(code).toBe(1);
  expect(stderr).toContain("it returns with another unit");
  expect(stderr).toContain('No earlier step has dropped("note")');
  expect(stderr).toContain('v3 has no "nite"');
  expect(stderr).toContain("both returned and reused");
});
