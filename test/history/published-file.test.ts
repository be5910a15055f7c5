import { format } from "prettier";
import { beforeEach, expect, test } from "vitest";
import { readSavedCalls, savedCallsText } from "../../generator/project/saved-calls.js";
import {
  publishedPath,
  publishedText,
  readPublished,
} from "../../generator/project/published-file.js";
import { loadConfig } from "../../generator/load/config.js";
import { contractHash } from "../../generator/support/hash.js";
import { Scratch } from "../support/scratch.js";

const project = new Scratch();
const config = loadConfig(project.root);
const FILE = "definitions/t/published/v2.json";

const properties = JSON.parse(
  '{ "zebra": { "type": "string" }, "__proto__": { "type": "number" }, "apple": true }',
);
const contract = { description: "Café", input: { type: "object", properties } };
const fixtures = { calls: [{ name: "least", value: { zebra: "z" } }], results: [] };
const version = {
  tool: "t",
  version: 2,
  impact: "breaking",
  major: 2,
  hash: contractHash(contract),
  contract,
  fixtures,
  records: [],
};
const tombstone = {
  tool: "t",
  version: 1,
  major: 1,
  hash: "abc",
  replacedBy: { tool: "t", version: 2 },
};

beforeEach(() => {
  if (project.exists("definitions")) project.remove("definitions");
  for (const entry of [version, tombstone])
    project.write(publishedPath(config, "t", entry.version), publishedText(entry));
});

test("a version and a tombstone are read back as written, property order included", () => {
  const read = readPublished(config, "t");
  expect(read).toEqual({ versions: [version], tombstones: [tombstone], problems: [] });
  expect(JSON.stringify(read.versions[0].contract)).toBe(JSON.stringify(contract));
});

test("Prettier, CRLF, a BOM and stray files change nothing", async () => {
  const clean = readPublished(config, "t");
  const pretty = await format(project.read(FILE), {
    parser: "json",
    useTabs: true,
    objectWrap: "collapse",
  });
  project.write(FILE, `\ufeff${pretty.replaceAll("\n", "\r\n")}`);
  for (const name of [".DS_Store", "._v2.json", "v2.json.orig", "README.md"])
    project.write(`definitions/t/published/${name}`, "?");
  expect(JSON.stringify(readPublished(config, "t"))).toBe(JSON.stringify(clean));
});

test.each([
  ["published-file-edited", "a description", "Café", "Cafe"],
  ["published-file-edited", "the label", '"breaking"', '"additive"'],
  ["published-file-edited", "major", '"major": 2', '"major": 1'],
  ["published-file-edited", "a fixture", '"z"', '"y"'],
  ["published-corrupt", "a key", '"contract"', '"contrat"'],
  ["published-corrupt", "the format, removed", '"format": 1,', ""],
  ["published-corrupt", "the whole", /^.*$/s, "null"],
  ["published-misnamed", "the version", '"version": 2', '"version": 3'],
  ["format-too-new", "the format", /^.*$/s, '{ "format": 3, "other": true }'],
  ["invalid-json", "the end, cut off", /"fixtures".*$/s, ""],
  ["merge-conflict", "conflict markers", /^ {2}"major"/m, '<<<<<<< HEAD\n"major"'],
])("%s: an edit to %s", (code, _, before, after) => {
  project.edit(FILE, before, after);
  expect(readPublished(config, "t")).toMatchObject({
    versions: [],
    problems: [{ code, file: FILE }],
  });
});

test("a file that is cut off is to be restored, not mended", () => {
  project.write(FILE, "{");
  expect(readPublished(config, "t").problems[0].remedy).toMatch(/^Restore/);
});

test.each(["v2 copy.json", "v02.json", "V3.JSON"])("a file named %s is misnamed", (name) => {
  project.write(`definitions/t/published/${name}`, project.read(FILE));
  expect(readPublished(config, "t").problems).toMatchObject([{ code: "published-misnamed" }]);
});

test("saving calls keeps the saved results, and never replaces a file that cannot be read", () => {
  const file = "definitions/t/fixtures/v2.json";
  expect(readSavedCalls(config, "t", 2)).toEqual({ calls: [], results: [], problems: [] });
  project.write(file, '{ "format": 1, "results": [{ "id": 1 }] }');
  project.write(file, savedCallsText(config, "t", 2, [{ zebra: "z" }]));
  expect(readSavedCalls(config, "t", 2)).toEqual({
    calls: [{ zebra: "z" }],
    results: [{ id: 1 }],
    problems: [],
  });
  project.write(file, '[{ "zebra": "z" }]');
  expect(() => savedCallsText(config, "t", 2, [])).toThrow(file);
});
