import { beforeAll, expect, test } from "vitest";
import { createHandler } from "../../dist/runtime/integrations/http.js";
import { generateProject, oldTicket, recorded } from "./project.js";

let createToolbox;
beforeAll(async () => ({ createToolbox } = await (await generateProject()).load()));

function serve(httpOptions, options) {
  const { toolbox, seen } = recorded(createToolbox, options);
  const handler = createHandler(toolbox, httpOptions);
  async function send(query, init) {
    const response = await handler(new Request(`http://127.0.0.1/tools${query}`, init));
    return { status: response.status, ...(await response.json()) };
  }
  const post = (call, headers = {}, query = "") => {
    const isRaw = typeof call === "string" || call instanceof Uint8Array;
    return send(query, { method: "POST", body: isRaw ? call : JSON.stringify(call), headers });
  };
  return { toolbox, seen, send, post };
}

const bare = { name: "search", arguments: { q: "a" } };

test("a listed bundle pins later calls", async () => {
  const { toolbox, send, post } = serve();
  const listed = await send("?agent=support&scheme=plain&format=anthropic");
  const run = await toolbox.start({ agent: "support", scheme: "plain", format: "anthropic" });
  expect(listed).toEqual({
    status: 200,
    bundle_id: run.bundleId,
    pins: run.pins,
    tools: run.tools,
  });
  const pinned = `?bundle=${listed.bundle_id}`;
  expect(await post(bare, {}, pinned)).toMatchObject({ status: 200, schema_version: 2 });
  expect(await post(bare, { "Tool-Schema-Version": "1" }, pinned)).toMatchObject({ status: 400 });
  toolbox.setRouting({ search: { 2: { status: "rejecting" } } });
  expect(await post(bare, {}, pinned)).toMatchObject({ status: 410, error: "bundle_expired" });
});

test.each([
  [bare, "2", { status: 200, schema_version: 2 }],
  [{ ...bare, schema_version: 1 }, "2", { status: 200, schema_version: 1 }],
  [bare, "", { status: 400, error: "missing_schema_version" }],
  [bare, "1, 2", { status: 400, error: "unknown_schema_version" }],
  [{ ...bare, name: "search_v1" }, "2", { status: 200, schema_version: 1 }],
  [{ ...bare, arguments: { q: "a", schema_version: 1 } }, "2", { status: 200, schema_version: 1 }],
  [{ ...bare, schema_version: [1] }, "2", { status: 400, error: "unknown_schema_version" }],
  [{ name: "order", arguments: { orderId: "a" } }, "2", { status: 400, error: "schema_mismatch" }],
])("%j with the header %j", async (call, header, want) => {
  expect(await serve().post(call, { "Tool-Schema-Version": header })).toMatchObject(want);
});

test.each([
  [{ name: "nothing" }, 404, "unknown_tool"],
  [oldTicket, 409, "schema_version_killed"],
  ["{", 400, "invalid_json"],
  ["[]", 400, "invalid_json"],
  [new Uint8Array([0x22, 0xff, 0x22]), 400, "invalid_json"],
  [{ name: "search_v1", args: { q: "a" } }, 400, "invalid_json"],
  ['{"name":"search_v2","arguments":{"q":"a","limit":9007199254740993}}', 400, "invalid_json"],
  [{ name: "x".repeat(500) }, 413, "arguments_too_large"],
])("refusal %# is %i %s", async (call, status, error) => {
  const routing = { ticket: { 1: { killed: "temporary" } } };
  const { post, seen } = serve({ maxBodyBytes: 400 }, { routing });
  expect(await post(call)).toMatchObject({ status, http_status: status, error });
  expect(seen).toEqual([]);
});

test.each(["10000000000000000001", "1234567890123456789012", "1e999"])(
  "the integer %s is refused, not rounded",
  async (limit) => {
    const answer = await serve().post(
      `{"name":"search_v2","arguments":{"q":"a","limit":${limit}}}`,
    );
    expect(answer).toMatchObject({
      error: "invalid_json",
      details: [{ path: "limit", message: expect.stringContaining("too large") }],
    });
  },
);

test.each([
  ['{"name":"search_v2","arguments":{"q":"a","q":"b"}}', "arguments.q"],
  ['{"name":"search_v1","name":"search_v2","arguments":{"q":"a"}}', "name"],
])("%s is refused for its repeated key", async (body, path) => {
  const { post, seen } = serve();
  const message = `"${path}" is given twice, with different values.`;
  expect(await post(body)).toMatchObject({ status: 400, error: "invalid_json", message });
  expect(seen).toEqual([]);
});

test("a body with a BOM reads like a clean one", async () => {
  expect(await serve().post(`\ufeff${JSON.stringify(oldTicket)}`)).toMatchObject({ status: 200 });
});

test("the host's context authenticates every request", async () => {
  const context = ({ headers }) => headers.get("x-user") ?? Response.json({}, { status: 401 });
  const { send, post, seen } = serve({ context });
  expect([await send(""), await post(oldTicket)]).toEqual([{ status: 401 }, { status: 401 }]);
  await post(oldTicket, { "x-user": "u1" });
  expect(seen.map(({ call }) => call.context)).toEqual(["u1"]);
});

test("a browser must declare JSON, so that another site's form cannot call a tool", async () => {
  const { post } = serve();
  const origin = "http://127.0.0.1:1";
  expect((await post(oldTicket, { origin })).status).toBe(415);
  expect((await post(oldTicket, { origin, "content-type": "application/json" })).status).toBe(200);
});

test("other methods and bad queries are refused", async () => {
  const { send } = serve();
  expect((await send("", { method: "PUT", body: "{}" })).status).toBe(405);
  expect(await send("?agent=nobody")).toMatchObject({ status: 404, error: "unknown_agent" });
  expect(await send("?format=xml")).toMatchObject({ status: 400, error: "invalid_options" });
});

test("a call whose bundle is misspelt is refused, and the host's parameters are left alone", async () => {
  const { send, post, seen } = serve();
  const { bundle_id } = await send("?scheme=plain");
  const call = { name: "order", arguments: { orderId: "a" } };
  for (const [query, error, text] of [
    [`?bundle_id=${bundle_id}`, "invalid_options", '"bundle"'],
    [`?bundleId=${bundle_id}`, "invalid_options", '"bundle"'],
    ["?bundle=undefined", "invalid_checkpoint", "bundle_id that came with the list"],
  ]) {
    const message = expect.stringContaining(text);
    expect(await post(call, {}, query)).toMatchObject({ status: 400, error, message });
  }
  expect(seen).toEqual([]);
  expect(await post(call, {}, "?tenant=acme")).toMatchObject({ status: 200 });
});

test.each([1n, new Map([["a", 1]]), { rows: [new Set([1])] }])(
  "a result that is not JSON says that the tool ran",
  async (result) => {
    const errors = [];
    const onEvent = (event) => event.type === "call" && errors.push(event.error);
    const { post } = serve({}, { handlers: { search: () => result }, onEvent });
    const answer = await post({ ...bare, name: "search_v1" });
    expect(answer).toMatchObject({ status: 500, error: "result_invalid", retryable: false });
    expect(errors).toEqual(["result_invalid"]);
  },
);
