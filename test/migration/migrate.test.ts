import { beforeAll, describe, expect, test } from "vitest";
import { memoryStore } from "../../dist/runtime/index.js";
import { bundleIdOf, writeCheckpoint } from "../../runtime/toolbox/runs/checkpoint.js";
import { buildDeploys } from "../deploys/project.js";

let open;
beforeAll(async () => void ({ open } = await buildDeploys()), 120_000);

const format = "openai-chat";
const dollars = { to: "Ann", dollars: 2 };
const stored = (run) => JSON.parse(JSON.stringify(run.checkpoint()));
const pending = (name, args) => [
  {
    role: "assistant",
    tool_calls: [
      { id: "1", type: "function", function: { name, arguments: JSON.stringify(args) } },
    ],
  },
];
const callIn = (messages) => messages[0].tool_calls[0].function;

async function startOn(deploy, options = {}) {
  const { toolbox } = await open(deploy);
  return stored(await toolbox.start({ format, ...options }));
}

/** The checkpoint as another release would have written it. */
async function rewritten(saved, changes) {
  const { bundle_id: _id, run_id, checksum: _checksum, ...rest } = saved;
  const manifest = JSON.parse(JSON.stringify({ ...rest, ...changes }));
  return writeCheckpoint(manifest, { bundle_id: await bundleIdOf(manifest), run_id });
}

describe("with nothing to move", () => {
  test.each(["stable", "major", "suffix"])("it equals resume under %s", async (scheme) => {
    const saved = await startOn("reworded", { scheme, agent: "eu", pins: { pay: 1, balance: 2 } });
    const { toolbox } = await open("cents", { routing: { pay: { 1: { killed: "permanent" } } } });
    const messages = pending("pay", dollars);
    const migrated = await toolbox.migrate(saved, { messages });
    expect(migrated).toMatchObject({ moved: [], withdrawn: [], left: [] });
    expect(migrated.messages).toBe(messages);
    expect(migrated.run.checkpoint()).toEqual(saved);
    expect(JSON.stringify(migrated.run.tools)).toBe(
      JSON.stringify((await toolbox.resume(saved)).tools),
    );
  });

  test("bad options are refused", async () => {
    const saved = await startOn("dollars");
    const { toolbox } = await open("dollars");
    for (const options of [null, { to: "latest" }, { messages: "[]" }, { messages: null }]) {
      await expect(toolbox.migrate(saved, options)).rejects.toMatchObject({
        code: "invalid_options",
      });
    }
  });
});

test("resume lists every pin at fault, and names migrate", async () => {
  const saved = await startOn("cents");
  const { toolbox } = await open("dollars");
  await expect(toolbox.resume(saved)).rejects.toMatchObject({
    code: "bundle_unavailable",
    message: expect.stringContaining("toolbox.migrate"),
    pins: [
      { tool: "balance", version: 2, reason: "This deploy has no balance v2." },
      { tool: "pay", version: 2, reason: "This deploy has no pay v2." },
    ],
  });
});

describe("up", () => {
  test("only the ended pin moves, and its pending call keeps its meaning", async () => {
    const saved = await startOn("dollars", { scheme: "plain" });
    const { toolbox, ran } = await open("sunset");
    const { run, messages, moved } = await toolbox.migrate(saved, {
      messages: pending("pay", dollars),
    });
    expect(moved).toEqual([{ tool: "pay", from: 1, to: 2 }]);
    expect(run).toMatchObject({ id: saved.run_id, pins: { pay: 2, balance: 1 } });
    await run.dispatch(callIn(messages));
    expect(ran).toEqual([{ tool: "pay", args: { to: "Ann", cents: 200 } }]);
  });

  test("an approval from before the move still runs", async () => {
    const before = await (await open("dollars")).toolbox.start({ format });
    const approved = before.prepare({ name: "pay", arguments: dollars });
    const { toolbox, ran } = await open("sunset");
    const { run, messages } = await toolbox.migrate(stored(before), {
      messages: pending("pay", dollars),
    });
    const other = { ...approved, arguments: { to: "Ann", dollars: 200 } };
    const refused = await run.dispatch(callIn(messages), { approved: other });
    expect(refused).toMatchObject({ error: "not_authorized" });
    await run.dispatch(callIn(messages), { approved });
    expect(ran).toEqual([{ tool: "pay", args: { to: "Ann", cents: 200 } }]);
  });

  test('"newest" moves every pin', async () => {
    const { toolbox } = await open("cents");
    const { run, moved } = await toolbox.migrate(await startOn("dollars"), { to: "newest" });
    expect(moved.map(({ tool }) => tool)).toEqual(["balance", "pay"]);
    expect(run.bundleId).toBe((await toolbox.list({ format })).bundleId);
  });

  test('"newest" leaves a pin that is past what start would give', async () => {
    const { toolbox } = await open("cents", { routing: { pay: { 2: { killed: "temporary" } } } });
    const migrated = await toolbox.migrate(await startOn("cents"), { to: "newest" });
    expect(migrated).toMatchObject({ moved: [], withdrawn: [] });
  });

  test("under plain, a break waits for the messages", async () => {
    const { toolbox } = await open("sunset");
    const first = await toolbox.migrate(await startOn("dollars", { scheme: "plain" }));
    expect(first.withdrawn).toEqual([
      { tool: "pay", version: 1, reason: expect.stringContaining("messages") },
    ]);
    const second = await toolbox.migrate(stored(first.run), { messages: [] });
    expect(second).toMatchObject({ moved: [{ tool: "pay", to: 2 }], withdrawn: [] });
  });

  test("a pending call in a pruned version is answered with an error", async () => {
    const { toolbox } = await open("pruned");
    const { moved, left, messages } = await toolbox.migrate(await startOn("dollars"), {
      messages: pending("pay", dollars),
    });
    expect(moved).toEqual([{ tool: "pay", from: 1, to: 2 }]);
    expect(left).toMatchObject([{ name: "pay" }]);
    expect(messages[1]).toMatchObject({ role: "tool", tool_call_id: "1" });
  });

  test("under plain, such a call is renamed, so that serving it again is refused", async () => {
    const { toolbox } = await open("pruned");
    const saved = await startOn("dollars", { scheme: "plain" });
    // These arguments would fit the new version.
    const given = pending("pay", { to: "Ann", cents: 2 });
    const { run, messages } = await toolbox.migrate(saved, { messages: given });
    expect(callIn(messages).name).toBe("pay_v1");
    expect(await run.dispatch(callIn(messages))).toMatchObject({ error: "unknown_schema_version" });
    expect(await run.dispatch(callIn(given))).toMatchObject({ ok: true });
  });

  test("a bundle id migrates, and the store learns the run's new bundle", async () => {
    const store = memoryStore();
    const before = await (await open("dollars", { store })).toolbox.start({ format });
    const { toolbox } = await open("sunset", { store });
    const { run } = await toolbox.migrate(before.bundleId, { agent: "eu" });
    expect(run).toMatchObject({ agent: "eu", pins: { pay: 2, balance: 1 } });
    expect((await toolbox.resume(run.bundleId)).tools).toEqual(run.tools);
  });

  test("a run keeps its renderer, which decides how its strict calls are spelt", async () => {
    const saved = await rewritten(await startOn("dollars", { strict: true }), { renderer: 1 });
    const { run } = await (await open("sunset")).toolbox.migrate(saved);
    expect(run.checkpoint()).toMatchObject({ renderer: 1, pins: { pay: 2 } });
  });
});

describe("down", () => {
  test("a rewording moves, and a break is withdrawn until a deploy has it again", async () => {
    const saved = await startOn("cents", { scheme: "suffix" });
    const { toolbox, ran } = await open("dollars");
    const { run, messages, moved, withdrawn } = await toolbox.migrate(saved, {
      messages: pending("balance_v2", {}),
    });
    expect(moved).toEqual([{ tool: "balance", from: 2, to: 1 }]);
    expect(withdrawn).toMatchObject([{ tool: "pay", version: 2 }]);
    expect(run.names).toEqual({ balance: "balance_v1" });
    expect(await run.dispatch(callIn(messages))).toMatchObject({ ok: true });

    const [message] = pending("pay_v2", { to: "Ann", cents: 200 });
    const response = { choices: [{ message, finish_reason: "tool_calls" }] };
    const [reply] = await run.respond(response, { otherTools: () => "not ours" });
    expect(reply.content).toContain("not available to this run for now");
    expect(await run.dispatch(callIn([message]))).toMatchObject({ retryable: true });
    expect(ran).toHaveLength(1);

    const again = await toolbox.migrate(stored(await toolbox.resume(stored(run))), {
      to: "newest",
    });
    expect(again.withdrawn).toEqual(withdrawn);
    const back = await (await open("cents")).toolbox.migrate(stored(again.run));
    expect(back).toMatchObject({ moved: [], withdrawn: [], run: { pins: { pay: 2, balance: 1 } } });
  });

  test("a format 1 checkpoint cannot tell a rewording, so the tool is withdrawn", async () => {
    const changes = { format: 1, reworded_from: undefined };
    const saved = await rewritten(await startOn("reworded"), changes);
    const { run, withdrawn } = await (await open("dollars")).toolbox.migrate(saved);
    expect(withdrawn).toMatchObject([{ tool: "balance", version: 2 }]);
    expect(run.checkpoint()).toMatchObject({ format: 2, pins: saved.pins });
    const same = await (await open("reworded")).toolbox.migrate(saved);
    expect(same.run.checkpoint()).toEqual(saved);
  });

  test("an edit of what a checkpoint says of rewordings is found", async () => {
    const saved = await startOn("cents");
    const { hashes } = await startOn("dollars");
    saved.reworded_from.pay = { 1: hashes.pay };
    await expect((await open("dollars")).toolbox.migrate(saved)).rejects.toMatchObject({
      code: "invalid_checkpoint",
    });
  });

  test("a newer renderer's list is rendered again, unless its calls are strict", async () => {
    const { toolbox } = await open("dollars");
    const loose = await rewritten(await startOn("dollars"), { renderer: 99 });
    expect((await toolbox.migrate(loose)).run.tools).toHaveLength(2);
    const strict = await rewritten(await startOn("dollars", { strict: true }), { renderer: 99 });
    const { run, withdrawn } = await toolbox.migrate(strict);
    expect(run.tools).toEqual([]);
    expect(withdrawn).toHaveLength(2);
    expect(run.checkpoint()).toMatchObject({ renderer: 99, pins: strict.pins });
  });
});
