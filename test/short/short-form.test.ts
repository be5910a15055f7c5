import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { check } from "../../generator/commands/check/check.js";
import { prune } from "../../generator/commands/prune/prune.js";
import { checkCodes, codesOf, git } from "../history/project.js";
import { repository, Scratch } from "../support/scratch.js";
import { Editing } from "./project.js";

const amount = (words: string) =>
  `input: Type.Object({ amount: Type.Number({ description: "${words}" }) }),`;
const text = (name: string, more = "") =>
  `input: Type.Object({ ${name}: Type.String(), ${more} }),`;
const TIMES_100 = "({ amount }) => ({ amount: amount * 100 })";

async function commit({ root }: Scratch) {
  await git(root, "init", "-qb", "main");
  await git(root, "add", "--", ".", ":!node_modules");
  await git(root, "commit", "-qm", "Publish");
}

async function inCents(line: string, scheme?: string) {
  const project = new Editing(scheme).say(amount("The sum."));
  await project.publish();
  await project
    .say(`${amount("The small sum.")}\n${line}`)
    .adapter("v1-to-v2", TIMES_100)
    .publish();
  return project;
}

test("an edit makes a draft with its stub, and undoing it leaves nothing behind", async () => {
  const project = new Editing().say(text("body"));
  await project.publish();
  const before = project.snapshot();
  await project.say(text("body", "queue: Type.String()")).gen();
  expect(await project.newest()).toMatchObject({ number: 2 });
  expect(project.exists("definitions/pay/adapters/v1-to-v2.ts")).toBe(true);
  await project.say(text("body")).gen();
  expect(project.snapshot()).toEqual(before);

  const { plan } = await project.adapter("v1-to-v2", "(args) => args").gen();
  expect(plan.tools[0].orphans).toEqual(["definitions/pay/adapters/v1-to-v2.ts"]);
  expect(project.exists(plan.tools[0].orphans[0])).toBe(true);
});

describe("a spent line", () => {
  const line = 'changes: [converted("amount")],';

  test("may stay or go, and applies once, also after a prune", async () => {
    const project = await inCents(line);
    await project.say(`description: "Pay.", ${amount("The small sum.")} ${line}`).publish();
    expect(project.file(3)).toMatchObject({ impact: "behavioural" });
    expect(await project.received("pay_v1", { amount: 2 })).toEqual({ amount: 200 });
    await prune(project.root, { tool: "pay", through: 2, force: true });
    expect(await project.newest()).toMatchObject({ number: 3 });
    project.edit("definitions/pay/tool.ts", line, "");
    expect(await check(project.root, {})).toMatchObject({ problems: [], warnings: [] });
  });

  test("stays spent when only a tombstone holds it", async () => {
    const project = await inCents(line);
    project.say(`input: Type.Object({ amount: Type.Number({ description: "The small sum." }), note: Type.String() }),
      changes: [converted("amount"), backfilled("note", "")]`);
    await prune(project.root, { tool: "pay", through: 2, force: true });
    expect((await project.newest()).spent).toContainEqual(
      expect.objectContaining({ kind: "converted" }),
    );
  });

  test("is asked about when its field changes again, and an id repeats it", async () => {
    const project = await inCents(line);
    const [problem] = await project.say(`${amount("The tiny sum.")}\n${line}`).refused();
    expect(problem).toMatchObject({ code: "spent-line-unclear", line: 8, column: 11 });
    project.say(`${amount("The tiny sum.")} changes: [converted("amount", { id: "tiny" })]`);
    await project.adapter("v2-to-v3", TIMES_100).publish();
    expect(await project.received("pay_v1", { amount: 2 })).toEqual({ amount: 20000 });
  });

  test.each([line, 'impact: "breaking",'])(
    "is asked about when %s is written anew",
    async (said) => {
      const project = await inCents(said);
      await project.say(`description: "Pay.", ${amount("The small sum.")}`).publish();
      project.say(`description: "Pay.", ${amount("The small sum.")} ${said}`);
      expect(codesOf(await project.refused())).toEqual(["spent-line-unclear"]);
    },
  );

  test("of impact does not raise the next step, unless it has a new id", async () => {
    const project = await inCents('impact: "breaking", adapter: "custom",');
    const reworded = `description: "Pay.", ${amount("The small sum.")} impact: "breaking", adapter: "custom",`;
    await project.say(reworded).gen();
    expect(await project.newest()).toMatchObject({
      number: 3,
      declaredImpact: undefined,
      customAdapter: false,
    });
    expect(codesOf((await check(project.root, {})).warnings)).toContain("impact-spent");
    await project
      .say(`${reworded} ids: { impact: "again" }`)
      .adapter("v2-to-v3", TIMES_100)
      .publish();
    expect(project.file(3).step).toEqual({ impact: "breaking", ids: { impact: "again" } });
    expect(await project.newest()).toMatchObject({ number: 3 });
  });

  test("of untagged does not answer for the next major", async () => {
    const project = await inCents(`${line} untagged: "older",`, "stable");
    const again = `${amount("The small sum.")} changes: [converted("amount", { id: "2" })], untagged: "older",`;
    const [problem] = await project.say(again).adapter("v2-to-v3", TIMES_100).refused();
    expect(problem.code).toBe("untagged-call-ambiguous");
    expect(problem.remedy).toContain("ids: { untagged:");
    await project.say(`${again} ids: { untagged: "2" }`).publish();
    await project.say(`${amount("The small sum.")} untagged: { 2: "refused" }`).publish();
    expect([2, 3].map((number) => project.file(number).step.untagged)).toEqual([
      "refused",
      "older",
    ]);
  });

  test("does not shift the position of a new line's problem", async () => {
    const project = await inCents(line);
    project.say(
      `${amount("The small sum.")} changes: [converted("amount"),\nrenamed("nothing", "amount")]`,
    );
    expect(await project.refused()).toMatchObject([{ code: "rename-source-missing", line: 8 }]);
  });
});

test("an edit of a published line, of replacedBy or of unversioned fails against the ref", async () => {
  const project = new Editing()
    .say(text("region"))
    .say(text("region"), "a")
    .say(text("region"), "b");
  project.write(".gitignore", "generated\n");
  await project.publish();
  const said = `${text("region")} changes: [renamedValues("region", { eu: "eu-west-1" })], unversioned: [1], replacedBy: { tool: "a", version: 1 }`;
  await project.say(said).publish();
  await commit(project);
  for (const [before, after, code] of [
    ["eu-west-1", "eu-north-1", "published-step-edited"],
    ['tool: "a"', 'tool: "b"', "published-step-edited"],
    ["[1]", "[2]", "bare-name-moved"],
  ]) {
    const { problems } = await check(project.say(said.replace(before, after)).root, {
      against: "main",
    });
    expect(codesOf(problems)).toContain(code);
    expect(JSON.stringify(problems)).not.toContain("bump");
  }
});

test("a tool moves between the forms with no new version and the same code", async () => {
  const second = `${text("details")} changes: [renamed("body", "details")], adapter: "custom",`;
  const project = new Editing().say(`versions: { 1: { ${text("body")} }, 2: { ${second} } }`);
  await project.publish();
  const generated = project.snapshot("generated");
  for (const body of [`versions: { 2: { ${second} } }`, second, text("details")]) {
    expect(await project.say(body).publish()).toMatchObject({ published: [], updated: [] });
    expect(project.snapshot("generated")).toEqual(generated);
  }
  expect(codesOf(await project.say(`versions: { 1: { ${text("body")} } }`).refused())).toEqual([
    "published-removed",
  ]);
});

test("files of format 1 must record their steps before those are left out", async () => {
  const project = new Editing();
  const stored = join(repository, "definitions/create_ticket");
  cpSync(stored, project.path("definitions/create_ticket"), { recursive: true });
  expect(project.file(2, "create_ticket").format).toBe(1);
  await project.gen();
  await commit(project);
  const file = "definitions/create_ticket/tool.ts";
  const long = project.read(file);
  const short = `${long.replace("export default", "const tool =")}export default { name: tool.name, unversioned: tool.unversioned, ...tool.versions[2] };`;
  project.write(file, short);
  const [problem] = await project.refused();
  expect(problem.code).toBe("published-step-unrecorded");
  project.write(file, long);
  await project.publish({ tool: "create_ticket" });
  project.write(file, short);
  await project.gen();
  expect(await project.newest("create_ticket")).toMatchObject({ number: 2 });
  expect(await check(project.root, { against: "main" })).toMatchObject({
    problems: [],
    warnings: [],
  });
});

describe.each(["short", "versions"])("an alias in the %s form", (form) => {
  const steps = [
    text("body"),
    `${text("details")} changes: [renamed("body", "details", { alias: true })]`,
    `description: "Pay.", ${text("details")}`,
  ];
  const source = (all: string[]) =>
    form === "short"
      ? all.at(-1)!
      : `versions: { ${all.map((one, index) => `${index + 1}: { ${one} }`).join()} }`;

  test("lasts through a reword, and ends with a break or a withdrawal", async () => {
    const project = new Editing("stable");
    for (const count of [1, 2, 3]) await project.say(source(steps.slice(0, count))).publish();
    expect(project.file(3)).toMatchObject({
      major: 1,
      contract: { aliases: [{ from: "body", to: "details" }] },
    });
    expect(await project.received("pay", { body: "x" })).toEqual({ details: "x" });
    expect(await checkCodes(project.root)).toEqual([]);

    project.say(source([...steps, text("details", "queue: Type.String()")]));
    expect((await project.newest()).contract.aliases).toBeUndefined();
    project.say(source([...steps, `${steps[2]} withdrawnAliases: ["bdy"]`]));
    expect(codesOf(await project.refused())).toEqual(["alias-invalid"]);
    await project.say(source([...steps, `${steps[2]} withdrawnAliases: ["body"]`])).publish();
    expect(project.file(4)).toMatchObject({ impact: "breaking" });
    expect(await project.newest()).toMatchObject({ number: 4 });
    expect(await project.received("pay", { body: "x" })).toEqual({ details: "x" });
  });
});
