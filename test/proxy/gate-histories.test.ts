// The proxy over histories with a renamed tool or a change of meaning.
import { expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";
import { connectThrough, failureOf, object, proxyOf, text } from "./gate-support.js";

const version = (input, more = "") =>
  `{ description: "Does it.", input: ${JSON.stringify(input)}, verbatim: true, ${more} }`;
const listed = (name, inputSchema, description = "Does it.") => ({
  name,
  description,
  inputSchema,
});

const [byId, byKey] = [object({ id: text }, ["id"]), object({ key: text }, ["key"])];
const fromZero = object({ page: { type: "integer", description: "The first is 0." } }, ["page"]);
const fromOne = object({ page: { type: "integer", description: "The first is 1." } }, ["page"]);

const moment = { type: "string", format: "date-time" };
const [onDay, inFull] = [
  { day: moment },
  { day: moment, full: { type: "boolean", default: false } },
].map((fields) => object(fields, ["day"]));
const [named, titled] = [object({ name: moment }, ["name"]), object({ title: moment }, ["title"])];

const project = new Scratch({ "toolpin.config.json": '{ "scheme": "stable" }' })
  .tool(
    "fetch",
    `versions: { 1: ${version(byId)} },
    replacedBy: { tool: "get", version: 1, changes: [renamed("id", "key")] }`,
  )
  .tool(
    "agenda",
    `versions: {
      1: ${version(onDay, `output: ${JSON.stringify(named)}`)},
      2: ${version(inFull, `output: ${JSON.stringify(titled)}, changes: [renamed("name", "title", { side: "output" })]`)},
    }`,
  )
  .tool("get", `versions: { 1: ${version(byKey)} }`)
  .tool(
    "pages",
    `versions: {
      1: ${version(fromZero)},
      2: ${version(fromOne, 'impact: "breaking", untagged: "older"')},
    }`,
  );
project.write(
  "definitions/pages/adapters/v1-to-v2.ts",
  "export const upgrade = (args) => ({ page: args.page + 1 });\n",
);
await project.must("gen");
const { catalog } = await project.load();

async function setUp(tools) {
  const { proxy, log } = proxyOf(catalog);
  return { ...(await connectThrough(proxy, tools)), log };
}

test("a renamed tool's calls go to whichever of the two the upstream has", async () => {
  const { call, list, deploy, upstream } = await setUp([listed("get", byKey)]);
  expect(await list()).toMatchObject([{ name: "get" }]);
  await call("fetch", { id: "a" });

  await deploy([listed("fetch", byId)]);
  expect(await list()).toMatchObject([{ name: "fetch" }]);
  await call("fetch", { id: "a" });
  expect(failureOf(await call("get", { key: "a" }))).toMatchObject({ retryable: true });
  expect(upstream.calls).toEqual([
    { name: "get", arguments: { key: "a" } },
    { name: "fetch", arguments: { id: "a" } },
  ]);
});

test("a value is converted only for an upstream that has the new meaning", async () => {
  const { call, list, deploy, upstream, log } = await setUp([listed("pages", fromOne)]);
  await call("pages", { page: 0 });
  await deploy([listed("pages", fromZero)]);
  await call("pages", { page: 0 });

  // Reworded, it could be either.
  await deploy([listed("pages", fromZero, "Lists pages.")]);
  expect(await list()).toEqual([]);
  await call("pages", { page: 0 });
  expect(upstream.calls.map((each) => each.arguments)).toEqual([{ page: 1 }, { page: 0 }]);
  expect(log.join()).toContain("It fits both v1 and v2");
});

test.each([
  ["the newest version", inFull, titled, "title"],
  ["a rollback past a break of the result alone", onDay, named, "name"],
])("with %s, a date that has no zone passes both ways", async (_, input, outputSchema, key) => {
  const { call, upstream } = await setUp([{ ...listed("agenda", input), outputSchema }]);
  const day = "2026-01-05T09:00:00";
  upstream.answer = () => ({ content: [], structuredContent: { [key]: day } });
  expect(await call("agenda", { day })).toEqual({ content: [], structuredContent: { name: day } });
  expect(failureOf(await call("agenda", { day: 5 })).error).toBe("schema_mismatch");
});
