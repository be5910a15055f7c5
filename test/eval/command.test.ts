import { beforeAll, expect, onTestFinished, test } from "vitest";
import { jsonLines } from "../replay/project.js";
import { Scratch } from "../support/scratch.js";
import { chatServer } from "./chat-server.js";

const project = new Scratch({ "toolpin.config.json": '{ "scheme": "stable" }' });
const SEARCH = `1: { description: "Search the docs.", input: Type.Object({ q: Type.String() }) },`;

beforeAll(async () => {
  project.tool("search", `versions: { ${SEARCH} },`);
  project.tool("order", `versions: { 1: { input: Type.Object({ id: Type.String() }) } },`);
  await project.must("publish");
  project.tool(
    "search",
    `versions: { ${SEARCH}
      2: { description: "Find anything.", input: Type.Object({ query: Type.String() }), changes: [renamed("q", "query")] },
    },`,
  );
  const some = (make) => Array.from({ length: 8 }, (_, index) => make(index));
  project.write(
    "cases.jsonl",
    jsonLines(
      ...some((n) => ({
        prompt: `order ${n}`,
        expect: { name: "order", arguments: { id: `${n}` } },
      })),
      ...some((n) => ({
        prompt: `docs ${n}`,
        expect: { name: "search", arguments: { q: `${n}` } },
      })),
      { prompt: "hello", expect: null },
    ),
  );
}, 60_000);

const isDraft = (tools) => "query" in tools.search.parameters.properties;

function rightAnswer({ prompt, tools }) {
  const [kind, n] = prompt.split(" ");
  if (kind === "hello") return "Hello.";
  if (kind === "order") return ["order", { id: n }];
  return ["search", isDraft(tools) ? { schema_version: 2, query: n } : { q: n }];
}

async function serve(answer) {
  const server = await chatServer(answer);
  onTestFinished(server.close);
  return server;
}

async function evaluate(server, ...flags) {
  const outcome = await project.cli("eval", "cases.jsonl", ...server.flags, ...flags);
  return { ...outcome, json: flags.includes("--json") && JSON.parse(outcome.stdout) };
}

test("a draft that takes a neighbour's calls is worse, and a second run asks nothing", async () => {
  const server = await serve((request) =>
    isDraft(request.tools) && request.prompt.startsWith("order")
      ? ["search", { schema_version: 2, query: "@all | <img src=x> `\u001b[2J\n# a\\|b" }]
      : rightAnswer(request),
  );
  const { code, json, stderr } = await evaluate(server, "--json", "--trials=2", "--concurrency=1");
  expect(stderr).toMatch(/^Making 68 requests to mock.*\n[^]*Asked 68 of 68\n$/);
  expect(code).toBe(1);
  expect(json).toMatchObject({
    ok: false,
    verdict: "worse",
    baseline: { pins: { order: 1, search: 1 }, tokens: { output: 7 } },
    candidate: { pins: { order: 1, search: 2 } },
    measures: { correct: { cases: 17, baseline: 1, candidate: 9 / 17 }, valid: { candidate: 1 } },
    confusions: [{ expected: "order", called: "search", baseline: 0, candidate: 16 }],
    requests: { sent: 68, cached: 0 },
  });
  const order = server.requests
    .slice(0, 8)
    .map(
      ({ messages, tools }) =>
        `${messages[0].content} ${JSON.stringify(tools).includes("query") ? "B" : "A"}`,
    );
  expect(order.join()).toBe(
    "order 0 A,order 0 B,order 0 B,order 0 A,order 1 B,order 1 A,order 1 A,order 1 B",
  );

  const text = await evaluate(server, "--trials=2");
  expect(text.stderr).toContain("Making 0 requests");
  expect(server.requests).toHaveLength(68);
  expect(text.stdout).toMatch(/order +search +0 +16/);
  expect(text.stdout).toContain('cases.jsonl:1: order 0\n    expected   order {"id":"0"}');
  expect(text.stdout).toContain("Verdict: worse. Correct answers fell by 47.1 points");

  const { stdout } = await evaluate(server, "--trials=2", "--format=markdown");
  const row = stdout.split("\n").find((line) => line.includes("cases.jsonl:1"))!;
  expect(row.split(/(?<!\\)\|/)).toHaveLength(6);
  expect(row.replace(/(`+).*?[^`]\1(?!`)/g, "")).toBe("| :  |  | 2/2  | 0/2 wrong tool:  |");
}, 60_000);

test("--module asks an AI SDK model, whose calls are scored in the same way", async () => {
  const server = await serve((request) =>
    request.prompt === "docs 0" ? ["order", { id: "0" }] : rightAnswer(request),
  );
  project.write(
    "model.ts",
    `import { createOpenAI } from "@ai-sdk/openai";
export default createOpenAI({ baseURL: "${server.flags[1]}", apiKey: "unused" }).chat("mock");`,
  );
  const { stdout } = await project.must(
    "eval",
    "cases.jsonl",
    "--module=model.ts",
    "--trials=1",
    "--json",
  );
  expect(JSON.parse(stdout)).toMatchObject({
    measures: { correct: { cases: 17, baseline: 16 / 17, candidate: 16 / 17 } },
    requests: { sent: 34, cached: 0 },
  });
}, 60_000);

test("a refused call gets its hint and one more turn", async () => {
  const server = await serve((request) =>
    isDraft(request.tools) && request.prompt === "docs 0" && !request.isRetry
      ? ["search", { query: "0" }]
      : rightAnswer(request),
  );
  const { code, json } = await evaluate(server, "--json", "--trials=1", "--no-cache");
  expect(code).toBe(0);
  expect(json).toMatchObject({
    verdict: "inconclusive",
    cases_to_settle: expect.any(Number),
    candidate: { hints: { given: 1, valid: 1, correct: 1 } },
    measures: {
      tool: { candidate: 1 },
      valid: { candidate: 15 / 16 },
      correct_after_hint: { candidate: 1 },
    },
  });
  const retries = server.requests.filter(({ messages }) => messages.length === 3);
  expect(retries).toHaveLength(1);
  expect(retries[0].messages[2]).toMatchObject({ role: "tool", tool_call_id: "call_0" });
  expect(JSON.parse(retries[0].messages[2].content).hint).toContain("schema_version");
}, 60_000);

test("provider errors are not wrong answers, and many of them cannot pass", async () => {
  const failing = (pattern) =>
    serve((request) =>
      isDraft(request.tools) && pattern.test(request.prompt) ? 400 : rightAnswer(request),
    );
  const flags = ["--json", "--trials=1", "--no-cache", "--margin=0.5"];
  const few = await evaluate(await failing(/docs 3/), ...flags);
  expect(few.code).toBe(0);
  expect(few.json).toMatchObject({
    verdict: "no_worse",
    measures: { correct: { cases: 16, candidate: 1 } },
    candidate: { provider_errors: 1 },
    provider_errors: { lost_trials: 1 },
  });
  const many = await evaluate(await failing(/docs/), ...flags);
  expect(many.code).toBe(2);
  expect(many.json).toMatchObject({ ok: false, verdict: "inconclusive" });
  expect(many.json.unreliable).toContain("8 of 17 trials");
}, 60_000);

const failingInDraft = (pattern, failure) =>
  serve((request) =>
    isDraft(request.tools) && pattern.test(request.prompt) ? failure : rightAnswer(request),
  );

test.each([
  [400, { code: "tool_use_failed", message: "Failed to call a function." }],
  [500, { code: 500, message: "Failed to parse input at pos 12: <tool_call>" }],
  [500, { message: "error parsing tool call: raw='{', err=unexpected end of JSON input" }],
])(
  "a malformed call that comes as HTTP %i is a wrong answer: %j",
  async (status, error) => {
    const server = await failingInDraft(/docs|hello/, { status, body: { error } });
    const { code, json } = await evaluate(server, "--json", "--trials=1");
    expect(code).toBe(1);
    expect(json).toMatchObject({
      verdict: "worse",
      measures: { correct: { cases: 17, candidate: 8 / 17 }, valid: { cases: 16, candidate: 0.5 } },
      candidate: { provider_errors: 0, cut_off: 0 },
      confusions: [],
    });
    const { stdout } = await evaluate(server, "--trials=1");
    expect(stdout).toContain(`0/1 malformed call: HTTP ${status}: ${error.message}`);
    expect(server.requests).toHaveLength(34);
  },
  60_000,
);

test("errors in the candidate alone cannot turn a drop into a pass", async () => {
  const order = (n) => ({ prompt: `order ${n}`, expect: { name: "order" } });
  project.write("many.jsonl", jsonLines(...Array.from({ length: 80 }, (_, n) => order(n))));
  const run = ({ flags }) =>
    project.cli("eval", "many.jsonl", ...flags, "--trials=1", "--no-cache");

  const seven = await run(await failingInDraft(/ [1-7]0$/, 400));
  expect(seven.code).toBe(2);
  expect(seven.stdout).toContain(
    "inconclusive. Provider errors took 7 of 80 trials. If the candidate's",
  );
  const two = await run(await failingInDraft(/ [12]0$/, 400));
  expect(two.code).toBe(0);
  expect(two.stdout).toContain("inconclusive. The trials that provider errors took could hide");
  const both = await run(
    await serve((request) => (/ [1-7]0$/.test(request.prompt) ? 400 : rightAnswer(request))),
  );
  expect(both.stdout).toContain("Verdict: no_worse.");
}, 60_000);

test.each([
  [null, 16 / 17],
  ["Hello, and", 1],
])(
  "where no call is expected, an answer cut off at %j scores %d",
  async (content, candidate) => {
    const choices = [{ message: { role: "assistant", content }, finish_reason: "length" }];
    const server = await failingInDraft(/hello/, { status: 200, body: { choices } });
    const { json } = await evaluate(server, "--json", "--trials=1", "--no-cache");
    expect(json).toMatchObject({ measures: { correct: { candidate } }, candidate: { cut_off: 1 } });
  },
  60_000,
);

test("a call to a tool that is not listed shows its refusal", async () => {
  const server = await failingInDraft(/order 0/, ["get_order", { id: "0" }]);
  const { stdout } = await evaluate(server, "--trials=1", "--no-cache");
  expect(stdout).toContain("0/1 wrong tool, refused (unknown_tool): get_order");
}, 60_000);

test("a model that calls nothing cannot pass", async () => {
  const server = await serve(() => "Sorry.");
  const { code, stdout } = await evaluate(server, "--trials=1", "--no-cache", "--margin=0.5");
  expect(code).toBe(2);
  expect(stdout).toContain("Verdict: inconclusive. The baseline gets too few cases right");
}, 60_000);

test("bad keys and equal arms stop it before any request", async () => {
  const server = await serve(rightAnswer);
  project.write(
    "bad.jsonl",
    jsonLines(
      { prompt: "a", expect: { name: "serch" } },
      { prompt: "b", expect: { name: "order" } },
      { prompt: "c", expect: { name: "search", arguments: { q: 1 } } },
    ),
  );
  const bad = await project.cli("eval", "bad.jsonl", ...server.flags);
  expect(bad.code).toBe(2);
  expect(bad.stderr.match(/^bad\.jsonl:\d/gm)).toEqual(["bad.jsonl:1", "bad.jsonl:3"]);
  const same = await evaluate(server, "--candidate", "search@1");
  expect(same.code).toBe(2);
  expect(same.stderr).toContain("There is nothing to compare. Both arms have the same pins.");
  expect(server.requests).toEqual([]);
}, 60_000);
