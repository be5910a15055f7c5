import { cpSync, renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { check } from "../../generator/commands/check/check.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { Scratch } from "../support/scratch.js";
import { checkCodes, codesOf, frozen, git, reworded, ticket, TOOL, V1 } from "./project.js";

const against = { against: "main" };

async function publishedIn(folder: string) {
  const repo = new Scratch({
    ".gitignore": "node_modules\n",
    [`${folder}/package.json`]: '{ "type": "module" }',
    [`${folder}/${TOOL}`]: ticket(V1, reworded(2, "Open one ticket.")),
  });
  await publish(repo.path(folder));
  await git(repo.root, "init", "--initial-branch=main");
  await git(repo.root, "add", "--all");
  await git(repo.root, "commit", "--message", "start");
  return repo;
}

test.each([
  ["apps/old", "new app"],
  [".", "app"],
])("a project moved from %s to %s is still held to its history", async (from, to) => {
  const repo = await publishedIn(from);
  repo.write(`${to}/package.json`, '{ "type": "module" }');
  for (const part of ["definitions", "generated"])
    renameSync(repo.path(`${from}/${part}`), repo.path(`${to}/${part}`));
  expect(await check(repo.path(to), against)).toMatchObject({ problems: [], warnings: [] });

  repo.remove(`${to}/${frozen(2)}`);
  repo.write(`${to}/${TOOL}`, ticket(V1, reworded(2, "Other words.")));
  await publish(repo.path(to));
  expect(await checkCodes(repo.path(to), against)).toEqual(["published-refrozen"]);
});

test("a copy of a project that stays is a new project", async () => {
  const repo = await publishedIn("old");
  cpSync(repo.path("old"), repo.path("copy"), { recursive: true });
  rmSync(repo.path(`copy/${frozen(2)}`));
  const { warnings } = await check(repo.path("copy"), against);
  expect(codesOf(warnings)).toContain("ref-has-no-history");
});
