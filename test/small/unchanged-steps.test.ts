// A step that changes no value records no fixtures, and nothing is tested less for that.
import { expect, test } from "vitest";
import { check } from "../../generator/commands/check/check.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { checkCodes, codesOf, git } from "../history/project.js";
import { Scratch } from "../support/scratch.js";

const DOLLARS = `input: Type.Object({ dollars: Type.Integer({ minimum: 1, maximum: 90 }), note: Type.Optional(Type.String({ default: "none" })) })`;
const V1 = `1: { description: "Pay.", ${DOLLARS} }`;
const V2 = `2: { description: "Pay an invoice.", ${DOLLARS} }`;
const V3 = `3: { ${DOLLARS.replace("dollars", "fee").replace("90", "9000")}, impact: "breaking" }`;
const ADAPTER = "definitions/pay/adapters/v2-to-v3.ts";
const TO_CENTS = "export const upgrade = (args) => ({ fee: args.dollars * 100, note: args.note });";

const file = (project, version) =>
  JSON.parse(project.read(`definitions/pay/published/v${version}.json`));

async function reworded() {
  const project = new Scratch({ ".gitignore": "node_modules" });
  await publish(project.tool("pay", `versions: { ${V1}, ${V2} }`).root);
  return project;
}

test("a hand-written adapter cannot change such a step unnoticed", async () => {
  const project = await reworded();
  expect(file(project, 2).fixtures.calls).toEqual([]);
  expect(file(project, 2).records).toMatchObject([{ calls: {}, unchanged: true }]);
  const adapter = "definitions/pay/adapters/v1-to-v2.ts";
  project.write(adapter, "export const upgrade = (args) => ({ ...args });");
  await generate(project.root);
  expect(await checkCodes(project.root)).toEqual([]);
  project.write(adapter, "export const upgrade = (args) => ({ ...args, dollars: 1 });");
  expect(await checkCodes(project.root)).toContain("adapter-alters-field");
});

test("the record still binds where a change of value is allowed, and its update is reported", async () => {
  const wider = V2.replace("note:", "memo: Type.Optional(Type.String()), note:");
  const project = new Scratch({ ".gitignore": "node_modules" });
  await publish(project.tool("pay", `versions: { ${V1}, ${wider} }`).root);
  expect(file(project, 2).records[0].unchanged).toBe(true);
  await git(project.root, "init", "-q");
  await git(project.root, "add", "-A");
  await git(project.root, "commit", "-qm", "published");

  project.write(
    "definitions/pay/adapters/v1-to-v2.ts",
    'export const upgrade = (args) => ({ ...args, memo: "old" });',
  );
  await generate(project.root);
  expect(await checkCodes(project.root)).toEqual(["fixture-record-changed"]);
  await publish(project.root, { updateFixtures: true });
  const { problems, warnings } = await check(project.root, { against: "HEAD" });
  expect([codesOf(problems), codesOf(warnings)]).toEqual([[], ["fixtures-updated"]]);
});

test("a later step records every sample in its own file, and a prune loses none", async () => {
  const project = await reworded();
  const second = file(project, 2);
  project.tool("pay", `versions: { ${V1}, ${V2}, ${V3} }`).write(ADAPTER, TO_CENTS);
  await publish(project.root);
  expect(file(project, 2)).toEqual(second);
  const [record] = file(project, 3).records;
  expect(record.samples.calls).toEqual(file(project, 1).fixtures.calls);
  expect(record.calls["dollars: highest"]).toEqual({ value: { fee: 9000, note: "none" } });
  expect(await publish(project.root, { updateFixtures: true })).toMatchObject({ updated: [] });

  await project.must("prune", "pay", "--through", "1", "--force");
  expect(await checkCodes(project.root)).toEqual([]);
  project.edit(ADAPTER, "* 100", "* 10");
  expect(await checkCodes(project.root)).toEqual(["fixture-record-changed"]);
});
