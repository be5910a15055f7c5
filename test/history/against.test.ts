import { renameSync } from "node:fs";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { check } from "../../generator/commands/check/check.js";
import { writeFiles } from "../../generator/support/files.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { publish } from "../../generator/commands/publish/publish.js";
import {
  publishedPath,
  publishedText,
  readPublished,
} from "../../generator/project/published-file.js";
import { loadConfig } from "../../generator/load/config.js";
import { bin, run, Scratch } from "../support/scratch.js";
import { checkCodes, codesOf, frozen, git, reworded, ticket, TOOL, V1 } from "./project.js";

// The project sits in a sub-folder of its repository, as in a monorepo.
const APP = "packages/my app/";
const repo = new Scratch({
  ".gitignore": "node_modules\n",
  [`${APP}package.json`]: '{ "type": "module" }',
});
const root = repo.path(APP);
const V2 = reworded(2, "Open one ticket.");
const against = { against: "main" };

const cli = (args: string[], env = {}, cwd = root) =>
  run(process.execPath, [bin, "check", ...args], cwd, env);

async function commit() {
  await git(root, "add", "--all", ":/");
  await git(root, "commit", "--allow-empty", "--message", "change");
}

async function publishVersions(...versions: string[]) {
  repo.write(APP + TOOL, ticket(...versions));
  await publish(root);
}

async function onMain(work: () => Promise<unknown>) {
  await git(root, "checkout", "main");
  await work();
  await commit();
  await git(root, "checkout", "feature");
}

async function pruneV1() {
  const config = loadConfig(root);
  const [{ tool, version, major, hash }] = readPublished(config, "ticket").versions;
  const tombstone = { tool, version, major, hash, replacedBy: { tool, version: 2 } };
  writeFiles(root, new Map([[publishedPath(config, "ticket", version), publishedText(tombstone)]]));
  repo.write(APP + TOOL, ticket(V2));
  await generate(root);
}

beforeAll(async () => {
  await git(repo.root, "init", "--initial-branch=main");
  await commit();
  await git(root, "tag", "empty");
  await publishVersions(V1, V2);
  await commit();
  await git(root, "tag", "start");
});

beforeEach(async () => {
  await git(root, "checkout", "--force", "-B", "feature", "start");
  await git(root, "clean", "--force", "-d");
  await git(root, "branch", "--force", "main", "start");
});

test("a branch that publishes a new version passes", async () => {
  await publishVersions(V1, V2, reworded(3, "Ours."));
  expect(await check(root, against)).toMatchObject({ problems: [], warnings: [] });
});

test("a version that was deleted or refrozen passes alone, and fails against the ref", async () => {
  repo.remove(APP + frozen(2));
  await publishVersions(V1);
  expect(await checkCodes(root)).toEqual([]);
  expect(await checkCodes(root, against)).toEqual(["published-deleted"]);

  await publishVersions(V1, reworded(2, "Refrozen."));
  await commit();
  expect(await checkCodes(root)).toEqual([]);
  expect(await checkCodes(root, against)).toEqual(["published-refrozen"]);
});

test("refreezing to shed a fixture is caught", async () => {
  repo.remove(APP + frozen(2));
  await publishVersions(V1, V2.replace(/examples:.*/, ""));
  expect((await check(root, against)).problems).toMatchObject([
    { message: expect.stringContaining('"example #1" is gone') },
  ]);
});

test("two branches each publish v3: it says how to renumber, and renumbering passes", async () => {
  const theirs = reworded(3, "Theirs.");
  await onMain(() => publishVersions(V1, V2, theirs));
  repo.write(APP + TOOL, ticket(V1, V2, reworded(3, "Ours.")));
  await generate(root);
  expect(await checkCodes(root, { ...against, allowDrafts: true })).toEqual([
    "version-minted-twice",
  ]);

  await publish(root);
  await commit();
  const before = repo.snapshot();
  const { code, stdout } = await cli(["--against", "main"]);
  expect(code).toBe(1);
  expect(stdout).toContain("version-minted-twice");
  expect(stdout).toContain("renumber yours to v4");
  expect(repo.snapshot()).toEqual(before);

  await expect(git(root, "merge", "main")).rejects.toThrow("CONFLICT");
  const { problems } = await check(root, against);
  expect(problems.find(({ file }) => file === frozen(3))).toMatchObject({
    code: "merge-conflict",
    remedy: expect.stringContaining("renumber"),
  });
  await git(root, "checkout", "main", "--", frozen(3), "generated");
  await publishVersions(V1, V2, theirs, reworded(4, "Ours."));
  expect(await checkCodes(root, against)).toEqual([]);
});

test("a branch is not blamed for what only the ref did", async () => {
  await onMain(async () => {
    await pruneV1();
    await publishVersions(V2, reworded(3, "Theirs."));
  });
  expect(await checkCodes(root, against)).toEqual([]);
});

test("nor for a draft that it inherited and the ref then finished", async () => {
  await onMain(async () => {
    repo.write(APP + TOOL, ticket(V1, V2, reworded(3, "Rough.")));
    await generate(root);
  });
  await git(root, "merge", "main");
  await onMain(() => publishVersions(V1, V2, reworded(3, "Polished.")));
  expect(await checkCodes(root, { ...against, allowDrafts: true })).toEqual([]);
});

test("pruning passes; removing or reviving the tombstone does not", async () => {
  await pruneV1();
  expect(await checkCodes(root, against)).toEqual([]);
  await commit();
  await git(root, "branch", "--force", "main");

  repo.remove(APP + frozen(1));
  expect(await checkCodes(root, against)).toContain("tombstone-deleted");
  await git(root, "checkout", "start", "--", ".");
  expect(await checkCodes(root, against)).toEqual(["tombstone-revived"]);
});

test("updated fixtures pass, and are mentioned", async () => {
  repo.write(APP + TOOL, ticket(V1.replace("examples: [", 'examples: [{ title: "New" }, '), V2));
  await publish(root, { updateFixtures: true });
  expect(await check(root, against)).toMatchObject({
    problems: [],
    warnings: [{ code: "fixtures-updated", file: frozen(1) }],
  });
});

test("CRLF, another layout and moved folders are no change, and hide none", async () => {
  repo.write(
    APP + frozen(1),
    JSON.stringify(JSON.parse(repo.read(APP + frozen(1))), null, "\t").replaceAll("\n", "\r\n"),
  );
  renameSync(repo.path(`${APP}definitions/ticket`), repo.path(`${APP}definitions/tickets`));
  renameSync(repo.path(`${APP}definitions`), repo.path(`${APP}tools`));
  repo.write(`${APP}toolpin.config.json`, '{ "definitions": "tools" }');
  await generate(root);
  expect(await check(root, against)).toMatchObject({ problems: [], warnings: [] });
  repo.remove(`${APP}tools/tickets/published/v2.json`);
  expect(await checkCodes(root, against)).toContain("published-deleted");
});

test("a ref with no history says that nothing was compared", async () => {
  expect(codesOf((await check(root, { against: "empty" })).warnings)).toEqual([
    "ref-has-no-history",
  ]);
});

test.each(["origin/main", "", "--all", "^main"])("the ref %j is missing", async (ref) => {
  expect((await check(root, { against: ref })).problems).toMatchObject([
    { code: "ref-missing", unreadable: true },
  ]);
});

test("a shallow clone, no repository and no git each exit with 2", async () => {
  const other = new Scratch();
  await git(other.root, "clone", "--depth=1", `file://${repo.root}`, "clone");
  const inClone = (env = {}) => cli(["--against", "HEAD"], env, other.path(`clone/${APP}`));
  expect(await inClone()).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("fetch-depth: 0"),
  });
  other.remove("clone/.git");
  expect(await inClone({ GIT_CEILING_DIRECTORIES: other.root })).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("git-failed"),
  });
  expect(await cli(["--against", "main"], { PATH: other.root })).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("Install git"),
  });
});

test("under GitHub Actions a problem is annotated at its line, from the repository's root", async () => {
  repo.write(APP + TOOL, ticket(V1, V2, reworded(3, "Draft.")));
  await generate(root);
  const line =
    repo
      .read(APP + TOOL)
      .split("\n")
      .findIndex((text) => text.includes("3: {")) + 1;
  const expected = `::error file=${APP}${TOOL},line=${line},`;
  expect((await cli([], { GITHUB_ACTIONS: "true" })).stdout).toContain(expected);
  const { stdout, stderr } = await cli(["--json"], { GITHUB_ACTIONS: "true" });
  expect(JSON.parse(stdout).ok).toBe(false);
  expect(stderr).toContain(expected);
});

test("the bare name may move within a major version, but not across a break", async () => {
  const breaking = `3: { input: Type.Object({ title: Type.String(), body: Type.Optional(Type.String({ maxLength: 9 })) }), output: Type.Object({ id: Type.String() }) },`;
  repo.write(
    `${APP}definitions/ticket/adapters/v2-to-v3.ts`,
    "export const upgrade = (args) => ({ ...args, body: args.body?.slice(0, 9) });",
  );
  const means = async (version) => {
    const text = ticket(V1, V2, breaking).replace(
      "versions:",
      `unversioned: [${version}], versions:`,
    );
    repo.write(APP + TOOL, text);
    await publish(root);
    await generate(root);
  };
  await means(1);
  await commit();
  await means(2);
  expect(await checkCodes(root, { against: "HEAD" })).toEqual([]);
  await means(3);
  expect(await checkCodes(root, { against: "HEAD" })).toEqual(["bare-name-moved"]);
});

test("taking the bare name from a version that is still served is mentioned", async () => {
  repo.write(APP + TOOL, ticket(V1, V2).replace("versions:", "unversioned: [1], versions:"));
  await publish(root);
  await commit();
  await publishVersions(V1, V2);
  const { problems, warnings } = await check(root, { against: "HEAD" });
  expect([codesOf(problems), codesOf(warnings)]).toEqual([[], ["bare-name-moved"]]);
});

test("a deleted version is caught with the GIT_DIR that a hook is given", async () => {
  repo.remove(APP + frozen(2));
  await publishVersions(V1);
  const { stdout } = await cli(["--against", "main", "--json"], { GIT_DIR: repo.path(".git") });
  expect(codesOf(JSON.parse(stdout).problems)).toEqual(["published-deleted"]);
});
