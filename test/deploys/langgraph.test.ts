// Each request is a process of its own, and serves a createAgent and a StateGraph.
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { buildDeploys } from "./project.js";

const dollars = { to: "ann", dollars: 2 };
const cents = { to: "ann", cents: 200 };
const tagged = { schema_version: 2, ...cents };
const twice = (each) => [each, each];

let deploys, runIds;
async function serve(deploy, ...requests) {
  const input = { file: deploys.project.path("threads.bin"), requests };
  return deploys.runScript(deploy, join(import.meta.dirname, "graphs.js"), input);
}

beforeAll(async () => {
  deploys = await buildDeploys();
  const calls = [
    ["balance", {}],
    ["pay", dollars],
  ];
  const threads = ["breaking", "sunset", "pruned"].map((thread) => ({ thread, calls }));
  const { output, ran } = await serve("dollars", ...threads);
  expect(output.sunset).toMatchObject(twice({ asked: [dollars], pins: { pay: 1 } }));
  expect(ran.map(({ tool }) => tool)).toEqual(Array(6).fill("balance"));
  runIds = output.sunset.map(({ runId }) => runId);
});

test("after a breaking deploy, the approved call runs once and the run keeps its version", async () => {
  const { output, ran } = await serve("cents", { thread: "breaking" });
  expect(ran).toEqual(twice({ tool: "pay", args: cents }));
  const shown = { tools: { pay: ["to", "dollars"] }, calls: [{}, dollars] };
  expect(output.breaking).toMatchObject(
    twice({ told: ["success", "success"], pins: { pay: 1 }, shown }),
  );
});

test("after its version's sunset, it runs once and the thread moves to the next", async () => {
  const { output, ran } = await serve("sunset", { thread: "sunset" });
  expect(ran).toEqual(twice({ tool: "pay", args: cents }));
  const shown = { tools: { pay: expect.arrayContaining(["cents"]) }, calls: [{}, tagged] };
  expect(output.sunset).toMatchObject(
    runIds.map((runId) => ({ told: ["success", "success"], pins: { pay: 2 }, shown, runId })),
  );
});

test("after its version is pruned, it is refused and the thread goes on", async () => {
  const { output, ran } = await serve("pruned", { thread: "pruned" });
  expect(ran).toEqual([]);
  expect(output.pruned).toMatchObject(twice({ told: ["success", "error"], pins: { pay: 2 } }));
});

test("after a rollback, it runs if its version is still there, and is refused if not", async () => {
  await serve("reworded", { thread: "wording", calls: [["pay", dollars]] });
  await serve("cents", { thread: "break", calls: [["pay", tagged]] });
  const { output, ran } = await serve("dollars", { thread: "wording" }, { thread: "break" });
  expect(ran).toEqual(twice({ tool: "pay", args: dollars }));
  expect(output.wording).toMatchObject(twice({ told: ["success"], pins: { balance: 1, pay: 1 } }));
  expect(output.break).toMatchObject(twice({ told: ["error"], pins: { pay: 2 } }));
  expect(output.break.map(({ shown }) => shown.tools)).toEqual(twice({ balance: [] }));
});
