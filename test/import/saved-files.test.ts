// What people save in place of plain JSON. Each message must name the cause.
import { expect, test } from "vitest";
import { readListPair } from "../../generator/commands/diff/diff.js";
import { scanFile } from "../../generator/commands/import/plan.js";
import { loadProject } from "../../generator/load/project.js";
import { Scratch } from "../support/scratch.js";

const JSON_TEXT = '{ "tools": [] }';
const utf16 = (text) => Buffer.from(text, "utf16le");

const CAUSES = [
  ["UTF-16", utf16(`\uFEFF${JSON_TEXT}`)],
  ["UTF-16", utf16(`\uFEFF${JSON_TEXT}`).swap16()],
  ["UTF-16", utf16(JSON_TEXT)],
  ["Markdown code fence", `Here it is:\r\n\r\n\`\`\`json\r\n${JSON_TEXT}\r\n\`\`\`\r\n`],
  ["NaN or Infinity", '{ "a": NaN }'],
  ["NaN or Infinity", '{ "a": [1, -Infinity] }'],
  ["is empty", ""],
  ["is empty", "\uFEFF\r\n"],
  ["server-sent events", `event: message\ndata: ${JSON_TEXT}\n\n`],
  ["HTTP response", `HTTP/1.1 200 OK\r\n\r\n${JSON_TEXT}`],
  ["single quotes", "{'tools': []}"],
  ["no comments", `// Tools.\n${JSON_TEXT}`],
  ["given twice", '{ "a": 1, "a": 2 }'],
];

test.each(CAUSES)(
  "%s is named in a tool list, the settings and routing.json",
  async (cause, bytes) => {
    const project = new Scratch();
    project.write("tools.json", bytes);
    expect(scanFile(project.root, "tools.json").problems[0].message).toContain(cause);
    expect(() => readListPair(project.root, "tools.json", "tools.json")).toThrow(cause);
    project.write("definitions/routing.json", bytes);
    const { problems } = await loadProject(project.root);
    expect(problems.map(({ message }) => message).join()).toContain(cause);
    project.write("toolpin.config.json", bytes);
    await expect(loadProject(project.root)).rejects.toThrow(cause);
  },
);

test.each([
  '{ "tools": [], "nextCursor": "2" }',
  '{ "result": { "tools": [], "nextCursor": "" } }',
])("one page of a list is refused: %s", (page) => {
  const { root } = new Scratch({
    "page.json": page,
    "whole.json": '{ "tools": [], "nextCursor": null }',
  });
  expect(scanFile(root, "page.json").problems).toMatchObject([{ code: "tool-list-incomplete" }]);
  expect(scanFile(root, "whole.json").problems).toEqual([]);
  expect(() => readListPair(root, "whole.json", "page.json")).toThrow("nextCursor");
});
