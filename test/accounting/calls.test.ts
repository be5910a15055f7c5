import { beforeAll, describe, expect, test } from "vitest";
import { flag, integer, list, map, object, open, projectOf, text, tree, union } from "./project.js";

const output = '{ side: "output" }';
const hybrid = (fields) => object(fields, { additionalProperties: text });
const step = (older, newer, changes, adapters = {}) => ({
  versions: [{ input: older }, { input: newer, changes }],
  ...adapters,
});
const results = (older, newer, changes, adapters = {}) => ({
  versions: [{ output: older }, { output: newer, changes }],
  ...adapters,
});
const onlyId = { upgrade: "({ id }) => ({ id })" };
const branch = (kind, fields, shape = object) => shape({ kind: { const: kind }, ...fields });

let call, answer;
beforeAll(async () => {
  ({ call, answer } = await projectOf({
    drop: step(
      object({ id: text, "dry_run?": flag }),
      object({ id: text }),
      'dropped("dry_run")',
      onlyId,
    ),
    drop_default: step(
      object({ id: text, "dry_run?": { ...flag, default: false } }),
      object({ id: text }),
      'dropped("dry_run")',
      onlyId,
    ),
    drop_as: step(
      object({ id: text, "dry_run?": { ...flag, default: true } }),
      object({ id: text }),
      'dropped("dry_run", { as: false })',
      onlyId,
    ),
    drop_branch: step(
      object({ job: union(branch("a", { "n?": integer }), branch("b", { "n?": integer })) }),
      object({ job: union(branch("a", {}), branch("b", { "n?": integer })) }),
      'dropped("job.n")',
      { upgrade: '({ job }) => ({ job: job.kind === "a" ? { kind: "a" } : job })' },
    ),
    drop_deep: step(
      tree(object({ "id?": text, "n?": integer })),
      tree(object({ "id?": text })),
      'dropped("n")',
      {
        upgrade: "function up({ id, kids }) { return { id, kids: kids?.map(up) }; }",
      },
    ),
    values: step(
      object({ region: text, "tags?": list(text) }),
      object({ region: text, "tags?": list(text) }),
      'renamedValues("region", { eu: "eu-west-1", a: "b", b: "a" }), renamedValues("tags[]", { old: "new" })',
      { upgrade: "(args) => ({ ...args, tags: args.tags?.toReversed() })" },
    ),
    forgets: step(
      object({ id: text, "dry_run?": flag }),
      object({ id: text, "preview?": flag, "team?": text }),
      'renamed("dry_run", "preview"), backfilled("team", "support")',
      onlyId,
    ),
    converts: step(
      object({ id: text, "usd?": integer }),
      object({ id: text, "price?": integer }),
      'renamed("usd", "price"), converted("price")',
      onlyId,
    ),
    spreads: step(
      open({ "dry_run?": flag }),
      open({ "preview?": flag }),
      'renamed("dry_run", "preview")',
      { upgrade: "(args) => ({ ...args })" },
    ),
    names: {
      versions: [
        {
          input: open({
            "dry_run?": flag,
            "gone?": flag,
            "back?": text,
            "rows?": list(open({ "a?": text })),
          }),
        },
        {
          input: open({ "preview?": flag, "lines?": list(open({ "b?": text })) }),
          changes:
            'renamed("dry_run", "preview"), dropped("gone"), dropped("back"), renamed("rows", "lines"), renamed("rows[].a", "lines[].b")',
        },
        {
          input: open({ "plan?": flag, "back?": text, "lines?": list(open({ "b?": text })) }),
          changes: 'renamed("preview", "plan")',
        },
      ],
    },
    unpacked: step(
      open({ "filter?": object({ state: text }) }),
      open({ "state?": text }),
      'renamed("filter.state", "state")',
    ),
    aliased: step(
      open({ "q?": text }),
      open({ "query?": text }),
      'renamed("q", "query", { alias: true })',
    ),
    one_branch: step(
      object({
        job: union(branch("a", { "n?": integer }, open), branch("b", { "n?": integer }, open)),
      }),
      object({ job: union(branch("a", {}, open), branch("b", { "n?": integer }, open)) }),
      'dropped("job.n")',
    ),
    deep_name: step(tree(open({ "a?": text })), tree(open({ "b?": text })), 'renamed("a", "b")'),
    old_tool: {
      versions: [{ input: open({ "id?": text }) }],
      replacedBy: '{ tool: "new_tool", version: 1, changes: [renamed("id", "key")] }',
    },
    new_tool: { versions: [{ input: open({ "key?": text }) }] },
    meta: step(
      object({ "source?": text, meta: { type: "object" } }),
      object({ meta: open({ "source?": text }) }),
      'renamed("source", "meta.source")',
    ),
    meta_fill: step(
      object({ meta: { type: "object" } }),
      object({ meta: open({ source: text }) }),
      'backfilled("meta.source", "api")',
    ),
    env: step(hybrid({ "cwd?": text }), hybrid({ "dir?": text }), 'renamed("cwd", "dir")'),
    env_by_hand: step(
      object({ "cwd?": text, env: map(text) }),
      object({ env: hybrid({ "dir?": text }) }),
      'renamed("cwd", "env.dir")',
      {
        upgrade: "({ cwd, env }) => ({ env: cwd === undefined ? env : { ...env, dir: cwd } })",
      },
    ),
    env_gains: step(hybrid({ "cwd?": text }), hybrid({ "cwd?": text, "shell?": text })),
    out_rename: results(open({ id: text }), open({ key: text }), `renamed("id", "key", ${output})`),
    out_map: results(
      hybrid({ "cwd?": text }),
      hybrid({ "dir?": text }),
      `renamed("cwd", "dir", ${output})`,
    ),
    out_fill: results(
      open({ errors: list(text) }),
      open({ "n?": integer }),
      `backfilled("errors", [], ${output})`,
    ),
    out_by_hand: results(
      open({ "region?": text, "id?": text, "team?": text }),
      open({ "region?": text, "key?": text }),
      `renamedValues("region", { eu: "eu-west-1" }, ${output}), renamed("id", "key", ${output}), backfilled("team", "support", ${output})`,
      { downgrade: "({ region }) => ({ region })" },
    ),
  }));
}, 120_000);

const refused = (name) => ({
  error: "schema_migration_failed",
  message: expect.stringContaining(`"${name}"`),
});

describe("changes bind a hand-written adapter", () => {
  test.each([
    ["drop_v1", { id: "x", dry_run: true }, "dry_run"],
    ["drop_v1", { id: "x", dry_run: false }, "dry_run"],
    ["drop_default_v1", { id: "x", dry_run: true }, "dry_run"],
    ["drop_as_v1", { id: "x", dry_run: true }, "dry_run"],
    ["drop_as_v1", { id: "x" }, "dry_run"],
    ["drop_branch_v1", { job: { kind: "a", n: 1 } }, "job.n"],
    ["drop_deep_v1", { kids: [{ kids: [{ n: 1 }] }] }, "kids[0].kids[0].n"],
  ])("%s refuses %j", async (name, args, field) => {
    expect(await call(name, args)).toMatchObject(refused(field));
  });

  test.each([
    ["drop_v1", { id: "x" }, { id: "x" }],
    ["drop_default_v1", { id: "x", dry_run: false }, { id: "x" }],
    ["drop_as_v1", { id: "x", dry_run: false }, { id: "x" }],
    ["drop_branch_v1", { job: { kind: "b", n: 1 } }, { job: { kind: "b", n: 1 } }],
    ["drop_deep_v1", { kids: [{ id: "x" }] }, { kids: [{ id: "x" }] }],
    [
      "values_v1",
      { region: "eu", tags: ["old", "x"] },
      { region: "eu-west-1", tags: ["x", "new"] },
    ],
    ["values_v1", { region: "a" }, { region: "b" }],
    ["values_v1", { region: "us" }, { region: "us" }],
    ["forgets_v1", { id: "x", dry_run: true }, { id: "x", preview: true, team: "support" }],
    ["spreads_v1", { dry_run: true, extra: 1 }, { preview: true, extra: 1 }],
  ])("%s serves %j", async (name, args, expected) => {
    expect(await call(name, args)).toEqual(expected);
  });

  test("a converted value is never moved as it is", async () => {
    expect(await call("converts_v1", { id: "x", usd: 5 })).not.toHaveProperty("price");
  });

  test("on results too", async () => {
    expect(await answer("out_by_hand_v1", { region: "eu-west-1", key: "k", extra: 1 })).toEqual({
      region: "eu",
      id: "k",
      team: "support",
      extra: 1,
    });
  });
});

describe("an open object refuses a field's old name", () => {
  test.each([
    ["names_v2", { dry_run: true }, 'Send "preview" instead of "dry_run".'],
    ["names_v3", { dry_run: true }, 'Send "plan" instead of "dry_run".'],
    ["names_v3", { preview: true, plan: true }, 'Send "plan" instead of "preview".'],
    ["names_v3", { gone: true }, 'Leave out "gone".'],
    ["names_v2", { back: "x" }, 'Leave out "back".'],
    ["names_v3", { lines: [{}, { a: "x" }] }, 'Send "lines[1].b" instead of "lines[1].a".'],
    ["unpacked_v2", { filter: { state: "x" } }, 'Send "state" instead of "filter.state".'],
    ["one_branch_v2", { job: { kind: "a", n: 1 } }, 'Leave out "job.n".'],
    ["deep_name_v2", { kids: [{ a: "x" }] }, 'Send "kids[0].b" instead of "kids[0].a".'],
    ["new_tool_v1", { id: "x" }, 'Send "key" instead of "id".'],
  ])("%s, %j", async (name, args, hint) => {
    expect(await call(name, args)).toMatchObject({ error: "schema_mismatch", hint });
  });

  test.each([
    ["that is an alias", "aliased_v2", { q: "x" }, { query: "x" }],
    ["that is declared again", "names_v3", { back: "x" }],
    ["that this branch still has", "one_branch_v2", { job: { kind: "b", n: 1 } }],
    ["that is a map's key", "env_v2", { cwd: "x" }],
    ["that it never had", "names_v3", { other: 1, lines: [{ dry_run: true }] }],
  ])("but not a name %s", async (_, name, args, expected = args) => {
    expect(await call(name, structuredClone(args))).toEqual(expected);
  });
});

describe("a key that the schema does not name never takes a field's place, or loses its own", () => {
  test.each([
    ["meta_v1", { source: "a", meta: { source: "b" } }, "meta.source"],
    ["meta_v1", { meta: { source: "b" } }, "meta.source"],
    ["meta_fill_v1", { meta: { source: "b" } }, "meta.source"],
    ["env_v1", { dir: "b" }, "dir"],
    ["env_v1", { cwd: "b", dir: "b" }, "dir"],
    ["env_by_hand_v1", { cwd: "a", env: { dir: "b" } }, "env.dir"],
    ["env_by_hand_v1", { env: { dir: "b" } }, "env.dir"],
    ["env_gains_v1", { shell: "b" }, "shell"],
    ["deep_name_v1", { kids: [{ b: "x" }] }, "kids[0].b"],
  ])("%s refuses %j", async (name, args, field) => {
    expect(await call(name, args)).toMatchObject(refused(field));
  });

  test.each([
    ["meta_v1", { source: "a", meta: { k: 1 } }, { meta: { source: "a", k: 1 } }],
    ["meta_v1", { source: "a", meta: { source: "a" } }, { meta: { source: "a" } }],
    ["meta_fill_v1", { meta: { k: 1 } }, { meta: { source: "api", k: 1 } }],
    ["env_v1", { cwd: "a", HOME: "b" }, { dir: "a", HOME: "b" }],
    ["deep_name_v1", { kids: [{ a: "x", z: 1 }] }, { kids: [{ b: "x", z: 1 }] }],
  ])("%s serves %j", async (name, args, expected) => {
    expect(await call(name, args)).toEqual(expected);
  });

  test("a caller who used the newer name is told this version's", async () => {
    expect((await call("spreads_v1", { preview: true })).hint).toContain(
      '"preview" stands for "dry_run"',
    );
  });

  test.each([
    ["out_rename_v1", { key: "a", id: "b" }, "result_invalid"],
    ["out_rename_v1", { key: "a", id: "a", z: 1 }, { id: "a", z: 1 }],
    ["out_map_v1", { cwd: "b" }, "result_invalid"],
    ["out_map_v1", { dir: "a", HOME: "b" }, { cwd: "a", HOME: "b" }],
    ["out_fill_v1", { errors: ["full"] }, { errors: ["full"] }],
    ["out_fill_v1", { errors: 2 }, "result_invalid"],
    ["out_fill_v1", {}, { errors: [] }],
  ])("%s, when the handler returns %j", async (name, result, expected) => {
    expect(await answer(name, result)).toEqual(expected);
  });
});
