// Pruning versions that only their published files declare.
import { expect, test } from "vitest";
import { prune } from "../../generator/commands/prune/prune.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { fileOf, published, versionsOf } from "../bump/project.js";
import { checkCodes, git } from "../history/project.js";
import { toolSource, type Scratch } from "../support/scratch.js";

const FILE = fileOf("a");
const input = (field: string) => `input: Type.Object({ ${field}: Type.String() })`;
const RENAME = 'changes: [renamed("q", "query")]';
const through = (project: Scratch, version: number) =>
  prune(project.root, { tool: "a", through: version, force: true });

async function history(...bodies: string[]) {
  const project = await published({
    "toolpin.config.json": '{ "scheme": "stable" }',
    ".gitignore": "node_modules\n",
    [FILE]: toolSource("a", bodies[0]),
  });
  for (const body of bodies.slice(1)) await publish(project.tool("a", body).root);
  await git(project.root, "init", "-q");
  await git(project.root, "add", "-A");
  await git(project.root, "commit", "-qm", "Start");
  return project;
}

test("a short tool.ts is not edited, and its spent line is never applied again", async () => {
  const project = await history(
    input("q"),
    `${input("query")}, ${RENAME}`,
    `description: "Three.", ${input("query")}, ${RENAME}`,
  );
  const source = project.read(FILE);
  for (const version of [1, 2]) {
    await through(project, version);
    expect(project.read(FILE)).toBe(source);
    expect(await checkCodes(project.root, { against: "HEAD" })).toEqual([]);
  }
  project.edit(FILE, "Three.", "Four.");
  await publish(project.root);
  expect(await versionsOf(project, "a")).toMatchObject([{ number: 3 }, { number: 4, changes: [] }]);

  project.edit(FILE, "description:", 'removed: "Ask.", description:');
  await publish(project.root);
  await through(project, 4);
  expect(project.exists(FILE)).toBe(false);
  expect(await checkCodes(project.root, { against: "HEAD" })).toEqual([]);
});

test("a short tool whose newest version is left alone keeps that version", async () => {
  const project = await history(input("q"), `${input("query")}, ${RENAME}`);
  await through(project, 1);
  expect(await versionsOf(project, "a")).toMatchObject([{ number: 2, published: {} }]);
  expect(await checkCodes(project.root, { against: "HEAD" })).toEqual([]);
});

test.each([1, 2, 3])("with v1 and v2 left out of the source, through v%i", async (version) => {
  const later = [3, 4].map((n) => `${n}: { description: "${n}.", ${input("query")} }`).join(", ");
  const project = await history(
    `versions: { 1: { ${input("q")} }, 2: { ${input("query")}, ${RENAME} }, ${later} }`,
    `versions: { ${later} }`,
  );
  await through(project, version);
  expect((await versionsOf(project, "a"))[0].number).toBe(version + 1);
  expect(project.read(FILE).includes('"3."')).toBe(version < 3);
  expect(await checkCodes(project.root, { against: "HEAD" })).toEqual([]);
});
