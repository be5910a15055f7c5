import { describe, expect, test } from "vitest";
import { ADAPTER, ADD_COMMENT, FINISHED, splitProject } from "./project.js";

describe("a split in gen, check and publish", { timeout: 240_000 }, () => {
  test("gets a stub whose only type errors are its todos, and a typed sendTo", async () => {
    const project = splitProject({});
    await project.cli("gen");
    const stub = project.read(ADAPTER);
    expect(stub).toContain("(args, sendTo) =>");
    expect(stub).toContain("export const downgradeFromAddComment: AddCommentV1ToIssuesV1");
    expect(stub).not.toContain("to changes");
    expect(project.read("generated/issues/CHANGELOG.md")).toContain("(`tool-split`)");
    expect((await project.cli("check")).output).toContain("Send on the calls that add_comment v1");

    const variant = (name: string, before: string, after: string) =>
      project.write(`definitions/issues/adapters/${name}.ts`, FINISHED.replace(before, after));
    variant("right", "", "");
    variant("tool", '"add_comment"', '"add_note"');
    variant("missing", "{ body: text }", "{}");
    variant("extra", "{ body: text }", "{ body: text, text }");
    variant("result", "id: comment_id", "id: more.comment");
    const errors = await project.tsc({ noUnusedParameters: true, noUnusedLocals: true });
    const files = errors
      .filter((line) => !/tool\.ts.*TS6133/.test(line) || line.includes("adapters/"))
      .map((line) => /([\w-]+)\.ts/.exec(line)?.[1]);
    expect(files.join(" ")).toBe("extra missing result tool v1-to-v2 v1-to-v2");
  });

  test("records where each call went, and holds a published split to that", async () => {
    const project = splitProject();
    await project.must("gen");
    await project.must("publish");
    await project.must("check");
    const [record] = JSON.parse(project.read("definitions/issues/published/v2.json")).records;
    expect(new Set(Object.values<{ to?: string }>(record.calls).map(({ to }) => to))).toEqual(
      new Set([undefined, "add_comment"]),
    );
    expect(Object.keys(record.results).some((name) => name.startsWith("add_comment: "))).toBe(true);
    expect((await project.vitest()).code).toBe(0);

    project.edit(ADAPTER, "id: comment_id", "id: comment_id + 1");
    expect((await project.cli("check")).output).toContain("recorded for this result");
    project.write(ADAPTER, FINISHED.replace('=== "comment"', '!== "comment"'));
    expect((await project.cli("check")).output).toMatch(/it was kept, and is now sent on to add_/);
  });

  test.each([
    ["loses a value", ', { ignore: ["notify"] }', "", /loses "notify"[^]*ignore: \["notify"\]/],
    ["loses a result", "id: comment_id, ...more", "id: comment_id", /downgrade loses "url"/],
    ["never sends", 'method === "comment"', "false", /No fixture.*served by add_comment v1/],
    ["drops the return", "return sendTo", "sendTo", /calls sendTo, but does not return/],
    ["skips a version", "body: text", "markdown: text", /does not fit add_comment v1/],
    ["names no target", '"add_comment"', '"other"', /splitsInto names only "add_comment"/],
    ["has no way back", "const downgradeFromAdd", "const other", /export const downgradeFromAdd/],
  ])("publish refuses an adapter that %s", async (_, before, after, message) => {
    const project = splitProject({ [ADAPTER]: FINISHED.replace(before, after) });
    const { code, output } = await project.cli("publish");
    expect(output).toMatch(message);
    expect(code).toBe(1);
  });

  test.each([
    ["nowhere: 1", /There is no tool "nowhere"/],
    ["add_comment: 7", /add_comment has no v7/],
    ["issues: 1", /splitsInto names issues, where this step leads anyway/],
  ])("gen refuses splitsInto: { %s }", async (target, message) => {
    const project = splitProject();
    project.edit("definitions/issues/tool.ts", "add_comment: 1", target);
    const { code, output } = await project.cli("gen");
    expect(output).toMatch(message);
    expect(code).not.toBe(0);
  });

  test("gen refuses a circle, but not a merge into a version after the split", async () => {
    const project = splitProject();
    const merged = (version: number) =>
      project.tool(
        "add_comment",
        `${ADD_COMMENT} replacedBy: { tool: "issues", version: ${version} },`,
      );
    expect((await merged(1).cli("gen")).output).toContain(
      "issues@1 -> add_comment@1 -> add_comment@2 -> issues@1",
    );
    await merged(2).must("gen");
  });
});
