// Fields that leave and return, through gen, tsc, check and dispatch.
import { beforeAll, expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";
import { integer, list, object, text } from "./harness.js";

const project = new Scratch();
const none = object({});
const flag = (value) => ({ type: "boolean", default: value });
const out = '{ side: "output" }';

/** Each version is `[input, output, changes]`. */
function tool(name, versions, rest = "") {
  const entries = versions.map(
    ([input, output, changes = ""], index) =>
      `${index + 1}: { ...${JSON.stringify({ input, output })}, changes: [${changes}] }`,
  );
  project.tool(name, `versions: { ${entries.join(",\n")} }, ${rest}`);
}
const adapter = (name, step, code) =>
  project.write(`definitions/${name}/adapters/${step}.ts`, code);

const dryRun = [
  [object({ "dry_run?": flag(true) })],
  [none, undefined, 'dropped("dry_run", { as: true })'],
];
tool("carried", [...dryRun, [none], [object({ "dry_run?": flag(false) })]]);
tool("refused", [
  [object({ "dry_run?": flag(true) })],
  [none, undefined, 'dropped("dry_run", { as: false })'],
  [object({ "dry_run?": flag(false) })],
]);
tool("ignored", [
  dryRun[0],
  [none, undefined, 'dropped("dry_run", { ignore: true })'],
  [object({ "dry_run?": flag(false) })],
]);
tool("nested", [
  [object({ ops: list(object({ id: text, "force?": flag(false) })) })],
  [object({ ops: list(object({ id: text })) }), undefined, 'dropped("ops[].force")'],
  [
    object({ steps: list(object({ id: text, force: { type: "boolean" } })) }),
    undefined,
    'renamed("ops", "steps"), backfilled("steps[].force", true)',
  ],
]);
tool("merged", dryRun, 'replacedBy: { tool: "successor", version: 1 }');
tool("successor", [[object({ "dry_run?": flag(false) })]]);
tool("computed", [
  [object({ "dry_run?": flag(false), plan: { type: "boolean" } })],
  [object({ plan: { type: "boolean" } }), undefined, 'dropped("dry_run")'],
  [object({ "dry_run?": flag(false) })],
]);
adapter("computed", "v2-to-v3", "export const upgrade = (args: any) => ({ dry_run: args.plan });");
tool("unfit", [
  [object({ "n?": integer })],
  [none, undefined, 'dropped("n", { as: 50 })'],
  [object({ "n?": { ...integer, maximum: 5 } })],
]);

const errors = (item = text) => object({ id: text, errors: list(item) });
const withoutErrors = [none, object({ id: text }), `backfilled("errors", [], ${out})`];
tool("errors", [
  [none, errors()],
  withoutErrors,
  [none, errors()],
  [none, object({ id: text, faults: list(text) }), `renamed("errors", "faults", ${out})`],
]);
tool("optional", [
  [none, object({ "note?": text })],
  [none, none],
  [none, object({ note: text })],
]);
tool("grown", [
  [none, errors(object({ code: text }))],
  withoutErrors,
  [none, errors(object({ code: text, line: integer }))],
]);
tool("retyped", [[none, errors()], withoutErrors, [none, errors(integer)]]);
const rows = (name, fields) => object({ [name]: list(object({ id: integer, ...fields })) });
for (const name of ["rows", "sorted"]) {
  tool(name, [
    [none, rows("rows", { errors: list(text) })],
    [none, rows("rows", {}), `backfilled("rows[].errors", [], ${out})`],
    [none, rows("items", { errors: list(text) }), `renamed("rows", "items", ${out})`],
  ]);
}
const downgrade = (order) => `export const upgrade = (args: any) => args;
export const downgrade = (result: any) => ({ rows: result.items.map(({ id }: any) => ({ id }))${order} });`;
adapter("rows", "v2-to-v3", downgrade(""));
adapter("sorted", "v2-to-v3", downgrade(".sort((a: any, b: any) => a.id - b.id)"));
tool("old_report", [[none, errors()], withoutErrors], 'replacedBy: { tool: "report", version: 1 }');
tool("report", [[none, errors()]]);

let call;
beforeAll(async () => {
  const { todos, steps } = JSON.parse((await project.must("gen", "--json")).stdout);
  expect(todos).toEqual([]);
  const { createToolbox } = await project.load();
  const names = new Set(steps.map(({ to }) => to.tool));
  for (const name of ["merged", "old_report"]) names.delete(name);
  call = async (name, args, result) => {
    const handlers = Object.fromEntries([...names].map((one) => [one, (given) => result ?? given]));
    const answer = await createToolbox({ handlers }).dispatch({ name, arguments: args });
    return answer.ok ? answer.result : answer.error;
  };
}, 120_000);

const REFUSED = "schema_migration_failed";

// prettier-ignore
test.for([
  ["carried_v1", { dry_run: true }, { dry_run: true }],
  ["carried_v1", {}, { dry_run: true }],
  ["carried_v1", { dry_run: false }, REFUSED],
  ["carried_v2", {}, { dry_run: false }],
  ["refused_v1", { dry_run: true }, REFUSED],
  ["refused_v1", {}, REFUSED],
  ["refused_v1", { dry_run: false }, { dry_run: false }],
  ["ignored_v1", { dry_run: true }, { dry_run: true }],
  ["ignored_v1", { dry_run: false }, REFUSED],
  ["nested_v1", { ops: [{ id: "a" }, { id: "b", force: false }] }, { steps: [{ id: "a", force: false }, { id: "b", force: false }] }],
  ["nested_v2", { ops: [{ id: "a" }] }, { steps: [{ id: "a", force: true }] }],
  ["merged_v1", { dry_run: true }, { dry_run: true }],
  ["computed_v1", { plan: true }, { dry_run: true }],
  ["unfit_v1", { n: 50 }, REFUSED],
  ["unfit_v1", {}, {}],
])("a call to %s with %j gives %j", async ([name, args, wanted]) => {
  expect(await call(name, args)).toEqual(wanted);
});

const failed = { id: "a", errors: ["disk full"] };
const items = [
  { id: 2, errors: ["x"] },
  { id: 1, errors: [] },
];

// prettier-ignore
test.for([
  ["errors_v1", { id: "a", faults: ["disk full"] }, failed],
  ["errors_v2", { id: "a", faults: ["disk full"] }, { id: "a" }],
  ["optional_v1", { note: "n" }, { note: "n" }],
  ["grown_v1", { id: "a", errors: [{ code: "E", line: 1 }] }, { id: "a", errors: [{ code: "E" }] }],
  ["retyped_v1", { id: "a", errors: [] }, { id: "a", errors: [] }],
  ["retyped_v1", { id: "a", errors: [7] }, "result_invalid"],
  ["rows_v1", { items }, { rows: items }],
  ["sorted_v1", { items }, "result_invalid"],
  ["old_report_v1", failed, failed],
])("for %s, the handler's %j gives %j", async ([name, result, wanted]) => {
  expect(await call(name, {}, result)).toEqual(wanted);
});

test("the generated code compiles", async () => {
  expect(await project.tsc()).toEqual([]);
}, 120_000);
