import { beforeAll, expect, test } from "vitest";
import {
  flag,
  integer,
  list,
  map,
  nullable,
  object,
  open,
  projectOf,
  text,
  union,
} from "./project.js";

const side = '{ side: "output" }';
const calls = (older, newer, upgrade, changes = "", more = {}) => ({
  versions: [{ input: object(older) }, { input: object(newer), changes, ...more }],
  upgrade,
});
const results = (older, newer, downgrade, changes = "") => ({
  versions: [{ output: object(older) }, { output: object(newer), changes }],
  downgrade,
});
const oneOf = (...values) => ({ enum: values });
const tagged = (kind, fields) => object({ kind: { const: kind }, ...fields });

/** By name: the tool, then the code and some of the text of the problem that check must report. */
const WRONG = {
  prefers_one: [
    calls({ "id?": text, "key?": text }, { "id?": text }, "({ id, key }) => ({ id: id ?? key })"),
    "adapter-loses-field",
    'refuse("why")',
  ],
  omits: [
    calls({ id: text, "dry_run?": flag }, { id: text }, "({ id }) => ({ id })"),
    "adapter-loses-field",
    'add to changes: dropped("dry_run")',
  ],
  omits_nested: [
    calls(
      { rows: list(object({ a: text, "b?": text })) },
      { names: list(text) },
      "({ rows }) => ({ names: rows.map(({ a }) => a) })",
    ),
    "adapter-loses-field",
    'dropped("rows[].b")',
  ],
  keeps_first: [
    calls({ labels: list(text) }, { "label?": text }, "({ labels }) => ({ label: labels[0] })"),
    "adapter-loses-field",
    '"labels[1]"',
  ],
  keeps_keys: [
    calls({ env: map(text) }, { env: list(text) }, "({ env }) => ({ env: Object.keys(env) })"),
    "adapter-loses-field",
    '"env.',
  ],
  hard_codes: [
    calls({ n: text }, { n: integer }, "() => ({ n: 7 })"),
    "adapter-loses-field",
    '"n"',
  ],
  hard_codes_meaning: [
    calls({ n: integer }, { n: integer }, "() => ({ n: 7 })", "", { impact: "breaking" }),
    "adapter-loses-field",
    '"n"',
  ],
  hard_codes_converted: [
    calls({ n: integer }, { n: integer }, "() => ({ n: 7 })", 'converted("n")'),
    "adapter-loses-field",
    '"n"',
  ],
  converts_another: [
    calls(
      { n: integer, m: integer },
      { n: integer, m: integer },
      "({ n, m }) => ({ n: n * 100, m: m + 1 })",
      'converted("n")',
    ),
    "adapter-alters-field",
    'converted("m")',
  ],
  omits_in_branch: [
    calls(
      { job: union(tagged("a", { x: text }), tagged("b", { x: text })) },
      { "y?": text, kind: text },
      '({ job }) => ({ kind: job.kind, y: job.kind === "a" ? job.x : undefined })',
    ),
    "adapter-loses-field",
    '"job.x"',
  ],
  omits_in_one_mode: [
    calls(
      { mode: oneOf("a", "b"), note: text },
      { mode: oneOf("a", "b"), "memo?": text },
      '({ mode, note }) => ({ mode, memo: mode === "a" ? note : undefined })',
    ),
    "adapter-loses-field",
    '"note"',
  ],
  hidden_by_drop: [
    calls({ "a?": text, "b?": text }, {}, "() => ({})", 'dropped("a")'),
    "adapter-loses-field",
    '"b"',
  ],
  hidden_by_refusal: [
    calls({ "a?": text, "b?": text }, {}, '({ a }) => (a === undefined ? {} : refuse("no"))'),
    "adapter-loses-field",
    '"b"',
  ],
  keeps_value: [
    calls({ r: text }, { r: text }, "(args) => args", 'renamedValues("r", { eu: "eu-west-1" })'),
    "adapter-contradicts-change",
    '"eu-west-1"',
  ],
  other_value: [
    calls(
      { r: text },
      { r: text },
      '({ r }) => ({ r: r === "eu" ? "EU" : r })',
      'renamedValues("r", { eu: "eu-west-1" })',
    ),
    "adapter-contradicts-change",
    '"EU"',
  ],
  alters_unlisted: [
    calls(
      { r: text },
      { r: text },
      '({ r }) => ({ r: r === "eu" ? "e1" : `${r}!` })',
      'renamedValues("r", { eu: "e1" })',
    ),
    "adapter-alters-field",
    '"r"',
  ],
  uses_dropped: [
    calls(
      { "dry?": flag },
      { mode: text },
      '({ dry }) => ({ mode: dry ? "plan" : "run" })',
      'dropped("dry")',
    ),
    "adapter-contradicts-change",
    'dropped("dry")',
  ],
  forgets_rename: [
    calls({ "a?": text }, { "b?": text }, "() => ({})", 'renamed("a", "b")'),
    "adapter-loses-field",
    'Pass it on as "b"',
  ],
  renames_elsewhere: [
    calls(
      { "a?": text },
      { "b?": integer, "c?": text },
      "({ a }) => ({ c: a })",
      'renamed("a", "b")',
    ),
    "adapter-loses-field",
    '"a"',
  ],
  forgets_backfill: [
    calls({}, { "t?": text }, "() => ({})", 'backfilled("t", "x")'),
    "adapter-skips-backfill",
    '"t"',
  ],
  out_hard_codes: [
    results({ s: oneOf("a", "b") }, { s: oneOf("a", "b", "c") }, '() => ({ s: "a" })'),
    "adapter-loses-field",
    '"s"',
  ],
  out_omits: [
    results({ "owner?": text }, { owner: object({ login: text }) }, "() => ({})"),
    "adapter-loses-field",
    '"owner"',
  ],
  out_keeps_value: [
    results(
      { r: text },
      { r: text },
      "(result) => result",
      `renamedValues("r", { eu: "e1" }, ${side})`,
    ),
    "adapter-contradicts-change",
    '"eu"',
  ],
  out_other_backfill: [
    results({ n: integer }, {}, "() => ({ n: 1 })", `backfilled("n", 0, ${side})`),
    "adapter-skips-backfill",
    '"n"',
  ],
  out_alters_moved: [
    results(
      { id: text },
      { t: object({ id: text }) },
      "({ t }) => ({ id: `${t.id}!` })",
      `renamed("id", "t.id", ${side})`,
    ),
    "adapter-alters-field",
    'converted("t.id", { side: "output" })',
  ],
};

const RIGHT = {
  reads_part: calls(
    { u: { ...text, format: "uri" } },
    { host: text },
    "({ u }) => ({ host: new URL(u).host })",
  ),
  has_modifier: calls(
    { "sort?": text, "desc?": flag },
    { "order?": text },
    '({ sort, desc }) => (sort ? { order: (desc ? "-" : "") + sort } : {})',
  ),
  wraps: calls(
    { "label?": text },
    { "labels?": list(text) },
    "({ label }) => (label === undefined ? {} : { labels: [label] })",
    'renamed("label", "labels[]")',
  ),
  joins: calls(
    { first: text, "last?": text },
    { name: text },
    '({ first, last }) => ({ name: [first, last].join(" ") })',
  ),
  splits: calls(
    { repo: { ...text, pattern: "^[a-z]+/[a-z]+$" } },
    { owner: text, name: text },
    '({ repo }) => { const [owner, name] = repo.split("/"); return { owner, name }; }',
  ),
  merges_flags: calls(
    { a: flag, b: flag, c: flag },
    { mode: text },
    '({ a, b, c }) => ({ mode: a ? "a" : b ? "b" : c ? "c" : "none" })',
  ),
  has_threshold: calls({ n: integer }, { big: flag }, "({ n }) => ({ big: n > 5000 && n < 5100 })"),
  matches_text: calls(
    { "format?": text },
    { json: flag },
    '({ format }) => ({ json: format === "json" })',
  ),
  clamps: calls(
    { n: { ...integer, minimum: 1, maximum: 999 } },
    { n: { ...integer, maximum: 50 } },
    "({ n }) => ({ n: Math.min(n, 50) })",
  ),
  drops_null: calls({ "a?": nullable(text) }, { "a?": text }, "({ a }) => ({ a: a ?? undefined })"),
  drops_constant: calls({ v: { const: 1 }, a: text }, { a: text }, "({ a }) => ({ a })"),
  refuses_more: calls(
    { labels: list(text) },
    { "label?": text },
    '({ labels }) => (labels.length > 1 ? refuse("one") : { label: labels[0] })',
  ),
  sorts: calls(
    { tags: list(text) },
    { tags: text },
    "({ tags }) => ({ tags: [...new Set(tags)].sort().join() })",
  ),
  serialises: calls(
    { q: object({ a: text, "b?": list(integer) }) },
    { q: text },
    "({ q }) => ({ q: JSON.stringify(q) })",
  ),
  declares: calls(
    { id: text, "a?": flag, "b?": flag },
    { id: text },
    "({ id }) => ({ id })",
    'dropped("a"), dropped("b", { ignore: true })',
  ),
  spreads_dropped: {
    versions: [
      { input: open({ "a?": flag }) },
      { input: open({ "b?": text }), changes: 'dropped("a")' },
    ],
    upgrade: "(args) => ({ ...args })",
  },
  converts: calls({ n: integer }, { n: integer }, "({ n }) => ({ n: n * 100 })", 'converted("n")'),
  swaps: calls(
    { r: text },
    { r: text },
    '({ r }) => ({ r: r === "a" ? "b" : r === "b" ? "a" : r })',
    'renamedValues("r", { a: "b", b: "a" })',
  ),
  out_new_field: results(
    { n: integer },
    { n: integer, extra: object({ m: integer }) },
    "({ n }) => ({ n })",
  ),
  out_flattens: results(
    { owner: text },
    { owner: object({ login: text, id: integer }) },
    "({ owner }) => ({ owner: owner.login })",
  ),
  out_narrows: results(
    { s: oneOf("a", "b") },
    { s: oneOf("a", "b", "c") },
    '({ s }) => ({ s: s === "c" ? "b" : s })',
  ),
  out_filters: results(
    { items: list(tagged("a", { x: text })) },
    { items: list(union(tagged("a", { x: text }), tagged("b", { y: text }))) },
    '({ items }) => ({ items: items.filter(({ kind }) => kind === "a") })',
  ),
  out_converts: results(
    { n: integer },
    { n: integer },
    "({ n }) => ({ n: Math.round(n / 100) })",
    `converted("n", ${side})`,
  ),
};

let project, problems;
beforeAll(async () => {
  const wrong = Object.entries(WRONG).map(([name, [tool]]) => [name, tool]);
  ({ project } = await projectOf({ ...Object.fromEntries(wrong), ...RIGHT }));
  ({ problems } = JSON.parse((await project.cli("check", "--allow-drafts", "--json")).stdout));
}, 120_000);

const problemsOf = (name) => problems.filter(({ file }) => file.includes(`/${name}/`));

test.each(Object.entries(WRONG))("check fails an adapter that %s", (name, [, code, words]) => {
  const found = problemsOf(name);
  expect(found).toMatchObject([{ code, file: `definitions/${name}/adapters/v1-to-v2.ts` }]);
  expect(`${found[0].message} ${found[0].remedy}`).toContain(words);
});

test.each(Object.keys(RIGHT))("check passes an adapter that %s", (name) => {
  expect(problemsOf(name)).toEqual([]);
});

test("publish and the generated tests agree with check", async () => {
  const published = await project.cli("publish", "omits");
  expect([published.code, published.output]).toEqual([
    1,
    expect.stringContaining("adapter-loses-field"),
  ]);
  const { output } = await project.vitest(
    "generated/keeps_value/",
    "generated/joins/",
    "--maxWorkers=1",
  );
  expect(output).toContain("adapter-contradicts-change");
  expect(output).toMatch(/Test Files +1 failed \| 1 passed/);
}, 120_000);
