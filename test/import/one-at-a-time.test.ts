import { expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";

const SLOW = { timeout: 180_000 };

function list(required, optional, more = {}) {
  const properties = Object.fromEntries(
    [...required, ...optional].map((name) => [name, { type: "string" }]),
  );
  const inputSchema = { type: "object", properties, required };
  return JSON.stringify({ tools: [{ name: "find", inputSchema, ...more }] });
}

const RELEASES = {
  "1.json": list(["q"], [], { title: "Withdrawn", icons: [{ src: "data:,1" }] }),
  "2.json": list(["q"], ["sort"], { execution: { taskSupport: "forbidden" } }),
  "3.json": list(["q", "site"], ["sort"], { execution: { taskSupport: "optional" } }),
};
const FILE = "definitions/find/tool.ts";

test.each([[[]], [["--short"]]])(
  "imports one at a time equal one of all: %j",
  SLOW,
  async (flags) => {
    const [each, all] = [new Scratch(RELEASES), new Scratch(RELEASES)];
    for (const file of Object.keys(RELEASES)) await each.must("import", ...flags, file);
    await all.must("import", ...flags, ...Object.keys(RELEASES));
    const { default: tool } = await each.load(FILE);
    expect(tool).toMatchObject({ unversioned: [3], execution: { taskSupport: "optional" } });
    expect(tool).toEqual((await all.load(FILE)).default);
    // The checksum covers the order of keywords, which may differ.
    const published = (project) =>
      Object.entries(project.snapshot("definitions"))
        .filter(([file]) => file !== FILE)
        .map(([, text]) => ({ ...JSON.parse(text), checksum: "" }));
    expect(published(each)).toEqual(published(all));
  },
);

test("after publish, the bare name stays, and icons still follow the list", SLOW, async () => {
  const project = new Scratch(RELEASES);
  await project.must("import", "1.json");
  await project.must("publish");
  const { stdout } = await project.must("import", "3.json");
  expect(stdout).toContain('is still in the major of "unversioned"');
  expect(stdout).toContain("npx toolpin gen to see what changed");
  const { default: tool } = await project.load(FILE);
  expect(tool).toMatchObject({ unversioned: [1], execution: { taskSupport: "optional" } });
  expect(tool.icons).toBeUndefined();
});
