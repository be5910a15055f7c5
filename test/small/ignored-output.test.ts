// A project that keeps generated/ out of git.
import { expect, test } from "vitest";
import { writtenUnversioned } from "../../generator/commands/check/written-unversioned.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { readPublished, publishedText } from "../../generator/project/published-file.js";
import { loadConfig } from "../../generator/load/config.js";
import { ADAPTER, checkCodes, frozen, git, TOOL, twoVersions } from "../history/project.js";

async function committed(project, ignored = "generated/") {
  project.write(".gitignore", `node_modules\n${ignored}\n`);
  await git(project.root, "init", "-q");
  await git(project.root, "add", "-A");
  await git(project.root, "commit", "-qm", "published");
  return project;
}

async function published() {
  const project = twoVersions();
  await publish(project.root);
  return project;
}

test("a fresh clone passes, and fails for all that it would with generated/", async () => {
  const project = await committed(await published());
  project.remove("generated");
  expect(await checkCodes(project.root, { against: "HEAD" })).toEqual([]);
  expect(project.exists("generated")).toBe(false);
  project.edit(ADAPTER, '"general"', '"triage"');
  expect(await checkCodes(project.root)).toEqual(["fixture-record-changed"]);
  project.remove(ADAPTER);
  expect(await checkCodes(project.root)).toContain("stub-missing");
  project.remove(frozen(2));
  expect(await checkCodes(project.root, { against: "HEAD" })).toContain("published-deleted");
});

test("an ignored generated/ that is there must be whole and fresh", async () => {
  const project = await committed(await published());
  project.edit("generated/ticket/types.ts", "title", "name");
  project.remove("generated/catalog.ts");
  expect(await checkCodes(project.root)).toEqual(["output-missing", "output-stale"]);
});

test("it is missing if it is committed, though ignored, or only partly ignored", async () => {
  const tracked = await committed(await published(), "");
  tracked.write(".gitignore", "node_modules\ngenerated/\n");
  const partly = await committed(await published(), "generated/json/");
  for (const project of [tracked, partly, await published()]) {
    project.remove("generated");
    expect(await checkCodes(project.root)).toEqual(["output-missing"]);
  }
});

/** Published as by a release whose files did not record `unversioned`. */
async function inFormat1(unversioned) {
  const project = await published();
  for (const entry of readPublished(loadConfig(project.root), "ticket").versions) {
    const { naming: _naming, step: _step, ...old } = entry;
    project.write(frozen(entry.version), publishedText(old));
  }
  project.edit(TOOL, "versions:", `unversioned: ${unversioned}, versions:`);
  await generate(project.root);
  return committed(project);
}

test("unversioned cannot cross a break, though no published file records it", async () => {
  const project = await inFormat1("[1]");
  project.remove("generated");
  expect(await checkCodes(project.root, { against: "HEAD" })).toEqual([]);
  project.edit(TOOL, "unversioned: [1]", "unversioned: [2]");
  expect(await checkCodes(project.root, { against: "HEAD" })).toEqual(["bare-name-moved"]);
});

test("a computed unversioned must be recorded", async () => {
  const project = await inFormat1("[2 - 1]");
  expect(await checkCodes(project.root)).toEqual(["declaration-unrecorded"]);
  await publish(project.root, { updateFixtures: true });
  expect(await checkCodes(project.root)).toEqual([]);
});

test.each([
  ['{ name: "a", "unversioned": [1,\r\n 3,] as const }', [1, 3]],
  ['{ // unversioned: [1],\n description: "{ unversioned: [2] }" }', []],
  ["{ unversioned }", undefined],
  ["{ unversioned: [1].concat(2) }", undefined],
])("%j lists %j", (source, listed) => {
  expect(writtenUnversioned(source)).toEqual(listed);
});
