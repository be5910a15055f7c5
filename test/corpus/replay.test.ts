import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { upgradeConversation } from "../../dist/runtime/operations/replay/upgrade-conversation.js";
import { canonicalJson } from "../../dist/runtime/core/json.js";
import { CONVERSATIONS, jsonLines } from "../replay/project.js";
import { Scratch } from "../support/scratch.js";
import { corpusPath, imported, recordedCalls } from "./corpus.js";

const replay = async (project, ...args) =>
  JSON.parse((await project.cli("replay", ...args, "--json")).stdout);

test("kubernetes: each model-made call is replayed under the version whose schema it carries", async () => {
  const calls = recordedCalls("kubernetes-mcp-server.jsonl");
  const project = await imported(
    "kubernetes",
    calls.map(({ tool }) => tool.name),
    "suffix",
  );
  await project.must("gen");
  const keyOf = ({ description, inputSchema }) =>
    canonicalJson([
      description,
      { ...inputSchema, required: inputSchema.required?.toSorted() ?? [] },
    ]);
  const versions = Object.values(project.snapshot("generated/json/suffix")).map((text) =>
    JSON.parse(text),
  );
  const records = calls.map(({ tool, arguments: args }) => {
    const { name } = versions.find(
      (one) => one.name.startsWith(`${tool.name}_v`) && keyOf(one) === keyOf(tool),
    );
    return { name, arguments: args };
  });
  project.write("calls.jsonl", jsonLines(...records));

  const report = await replay(project, "calls.jsonl");
  const ok = report.versions.reduce((sum, row) => sum + row.ok, 0);
  const adapted = report.drafts.reduce((sum, draft) => sum + draft.calls, 0);
  console.log(
    `${report.calls} calls in ${report.versions.length} versions: ${ok} ok, over ${adapted} steps`,
  );
  expect(report.failures.map(({ kind }) => kind)).toEqual(["invalid"]);
  expect([report.calls, ok]).toEqual([339, 338]);
  expect(adapted).toBeGreaterThan(0);
});

test("tau-bench: all 50 calls are read, and upgraded with their own results", async () => {
  const file = corpusPath("calls", "tau-bench-airline.json");
  const project = new Scratch().tool(
    "get_reservation_details",
    `unversioned: [1], versions: {
      1: { input: Type.Object({ reservation_id: Type.String() }) },
      2: { input: Type.Object({ id: Type.String() }), changes: [renamed("reservation_id", "id")] },
    },`,
  );
  const report = await replay(project, file, "--upgrade", "--out", "out.json");
  expect(report).toMatchObject({ calls: 50, failures: [] });

  const expected = JSON.parse(readFileSync(file, "utf8"));
  let upgraded = 0;
  for (const { messages } of expected) {
    for (const [index, { tool_calls }] of messages.entries()) {
      const [call, result] = [tool_calls?.[0].function, messages[index + 1]];
      if (call?.name !== "get_reservation_details" || result.content.startsWith("Error")) continue;
      call.name = result.name = "get_reservation_details_v2";
      call.arguments = JSON.stringify({ id: JSON.parse(call.arguments).reservation_id });
      upgraded += 1;
    }
  }
  expect(upgraded).toBeGreaterThan(0);
  expect(report.upgrade.upgraded).toBe(upgraded);
  expect(JSON.parse(project.read("out.json"))).toEqual(expected);
});

test("dbt: results are converted across its output changes, down and up", async () => {
  const project = await imported("dbt", ["get_lineage", "list_saved_queries"], "suffix");
  await project.must("gen");
  const finish = (file, code, more = "") => {
    project.edit(file, /todo\(\s*'.*',?\s*\)/, code);
    project.edit(file, 'import { todo } from "toolpin";\n', more);
  };
  finish("definitions/get_lineage/adapters/v3-to-v4.ts", "result.nodes");
  finish(
    "definitions/list_saved_queries/adapters/v1-to-v2.ts",
    'item.where.split(" AND ")',
    `export const upgradeResult = ({ result }: ListSavedQueriesV1Result) => ({
      result: result.map((item) => ({ ...item, where: item.where && item.where.join(" AND ") })),
    });\n`,
  );
  await project.must("gen");
  await project.must("check", "--allow-drafts");
  expect(await project.tsc()).toEqual([]);

  const nodes = [{ name: "orders", resource_type: "Model", unique_id: "model.shop.orders" }];
  const queries = { result: [{ name: "weekly", where: "a > 1 AND b < 2" }] };
  const oldQueries = { result: [{ name: "weekly", where: ["a > 1", "b < 2"] }] };
  const { catalog, createToolbox } = await project.load();
  const toolbox = createToolbox({
    handlers: {
      get_lineage: ({ unique_id }) => ({ root_id: unique_id, nodes, edges: [] }),
      list_saved_queries: () => queries,
    },
  });
  const lineage = { name: "get_lineage_v1", arguments: { unique_id: "model.shop.orders" } };
  expect((await toolbox.dispatch(lineage)).result).toEqual({ result: nodes });
  expect((await toolbox.dispatch({ name: "list_saved_queries_v1" })).result).toEqual(oldQueries);

  const stored = (name, result) => CONVERSATIONS.anthropic([{ id: "a", name, args: {}, result }]);
  expect(
    upgradeConversation(catalog, stored("list_saved_queries_v1", oldQueries)).conversation,
  ).toEqual(stored("list_saved_queries_v2", queries));
});
