// check --against, for tools that are split, removed or pruned whole.
import { beforeAll, beforeEach, expect, test } from "vitest";
import { generate } from "../../generator/commands/gen/generate.js";
import { prune } from "../../generator/commands/prune/prune.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { fileOf } from "../bump/project.js";
import { ADAPTER, splitProject } from "../split/project.js";
import { checkCodes, git, refusal } from "./project.js";

const V1 = "versions: { 1: { input: Type.Object({ to: Type.String() }) } }";
const REMOVED = 'removed: "Use the post.",';
const REPLACED = 'replacedBy: { tool: "mail", version: 1 },';
const project = splitProject()
  .tool("fax", `${REMOVED} ${V1}`)
  .tool("telex", `${REPLACED} ${V1}`)
  .tool("mail", V1)
  .tool("shred", V1);
const { root } = project;

const codes = () => checkCodes(root, { against: "HEAD" });
const pruneWhole = (tool: string) => prune(root, { tool, through: 1, force: true });

async function commit() {
  await git(root, "add", "--all");
  await git(root, "commit", "--message", "change");
}

beforeAll(async () => {
  project.write(".gitignore", "node_modules\n");
  await publish(root);
  await git(root, "init");
  await commit();
  await git(root, "tag", "start");
}, 120_000);

beforeEach(async () => {
  await git(root, "reset", "--hard", "start");
  await git(root, "clean", "--force", "-d");
});

test("a split that is published again without its branch fails", async () => {
  project.remove("definitions/issues/published/v2.json");
  project.remove(ADAPTER);
  project.edit(fileOf("issues"), "splitsInto: { add_comment: 1 },", "");
  await publish(root);
  expect(await codes()).toEqual(["published-step-edited"]);
});

test("taking out removed passes, and deleting the tool by hand does not", async () => {
  project.edit(fileOf("fax"), REMOVED, "");
  await publish(root);
  expect(await codes()).toEqual([]);

  project.remove(fileOf("fax"));
  expect(await refusal(generate(root))).toMatchObject([
    { code: "published-removed", remedy: expect.stringContaining("removed or replacedBy") },
  ]);
  project.remove("definitions/fax/published/v1.json");
  await generate(root);
  expect(await codes()).toEqual(["published-deleted"]);
});

test.each(["fax", "telex"])("%s may be pruned whole, and its tombstone must stay", async (tool) => {
  await pruneWhole(tool);
  expect(await codes()).toEqual([]);
  await commit();
  project.remove(`definitions/${tool}/published/v1.json`);
  await generate(root);
  expect(await codes()).toEqual(["tombstone-deleted"]);
});

test.each([REPLACED.replace("mail", "shred"), REMOVED])(
  "pruning does not hide %s",
  async (edit) => {
    project.remove("definitions/telex/published/v1.json");
    project.edit(fileOf("telex"), REPLACED, edit);
    await publish(root);
    await pruneWhole("telex");
    expect(await codes()).toEqual(["published-step-edited"]);
  },
);

test.each([REPLACED.replace("mail", "shred"), REMOVED])(
  "a tombstone may follow its replacement through %s",
  async (ending) => {
    await pruneWhole("telex");
    await commit();
    project.tool("mail", `${ending} ${V1}`);
    await publish(root);
    await pruneWhole("mail");
    expect(await codes()).toEqual([]);
    expect(await checkCodes(root, { against: "start" })).toEqual([]);
  },
);
