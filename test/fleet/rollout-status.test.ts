import { expect, onTestFinished, test } from "vitest";
import { renderDashboard } from "../../generator/commands/fleet/dashboard.js";
import { statusText } from "../../generator/commands/fleet/text.js";
import { inspect } from "../../runtime/operations/fleet/index.js";
import { memoryStore } from "../../runtime/store/memory.js";
import { call, catalogOf, flaky, toolboxOf, toolEntry } from "../store/fixture.js";

const storeTiming = { flushIntervalMs: 3_600_000, pollIntervalMs: 0 };
const shared = (share, rest = {}) => catalogOf({ routing: { search: { 2: { share } } }, ...rest });

function fleet(catalog = shared(50), store = memoryStore()) {
  function join(own = catalog, through = store) {
    const toolbox = toolboxOf({ store: through, storeTiming }, own);
    onTestFinished(() => toolbox.close());
    return toolbox;
  }
  async function status(tool = "search", version = 2) {
    const seen = await inspect(catalog, store, {});
    const { versions } = seen.status;
    const row = versions.find((each) => each.tool === tool && each.schema_version === version);
    return { ...row, versions, text: statusText(seen.status), page: renderDashboard(seen) };
  }
  /** How many runs are counted, in both arms, as having called, mismatched and failed. */
  async function runs() {
    const counts = await store.readCounts(0);
    return ["called", "mismatched", "failed"].map((fact) =>
      counts.reduce(
        (total, { key, amount }) => total + (key.includes(`runs:${fact}`) ? amount : 0),
        0,
      ),
    );
  }
  return { store, join, status, runs };
}

const good = (run) => run.dispatch(call(Object.values(run.names)[0]));
const bad = (run) => run.dispatch(call(Object.values(run.names)[0], 7));

async function traffic(toolbox, count, failsIn = () => false) {
  for (let at = 0; at < count; at++) {
    const run = await toolbox.start({ key: `run-${at}` });
    if (failsIn(run, at)) await bad(run);
    await good(run);
    await run.end();
  }
  await toolbox.flush();
}

test("a version whose runs mismatch more is worse", async () => {
  const { join, status } = fleet();
  await traffic(join(), 400, (run, at) => run.pins.search === 2 && at % 4 === 0);
  const { rollout, share, text, page } = await status();
  expect(share).toBe(50);
  expect(rollout).toMatchObject({ verdict: "worse", baseline: ["search@1"] });
  expect(rollout.runs + rollout.baseline_runs).toBe(400);
  expect(rollout.mismatches.baseline_rate).toBe(0);
  expect(text).toMatch(/search@2 +active, share 50%/);
  expect(text).toContain("search@2: worse.");
  expect(page).toContain('<span class="worse">worse</span>');
});

test("a sound version is too early at first, and then no worse", async () => {
  const { join, status } = fleet();
  const toolbox = join();
  expect((await status()).rollout).toMatchObject({ verdict: "too_early", runs: 0 });
  await traffic(toolbox, 40);
  expect((await status()).text).toContain("search@2: too early.");
  await traffic(toolbox, 800);
  expect((await status()).text).toContain("search@2: no worse (within 2 points).");
  expect((await status("search", 1)).rollout).toBeNull();
});

test("one run that fails again and again counts once", async () => {
  const { join, runs, status } = fleet();
  const toolbox = join();
  await traffic(toolbox, 100);
  const run = await toolbox.start();
  for (let at = 0; at < 200; at++) await Promise.all([bad(run), at % 50 || toolbox.flush()]);
  await toolbox.flush();
  expect(await runs()).toEqual([101, 1, 1]);
  expect((await status()).rollout.verdict).toBe("too_early");
});

test.each(["first", "last"])(
  "a run in three processes counts once if its starter reports %s",
  async (order) => {
    const { join, runs, status } = fleet();
    const [starter, second, third] = [join(), join(), join()];
    const run = await starter.start();
    // Saved before any call, and never again.
    const saved = JSON.parse(JSON.stringify(run.checkpoint()));
    await good(run);
    if (order === "first") await starter.flush();
    for (const toolbox of [second, third]) {
      await bad(await toolbox.resume(saved));
      await bad(await toolbox.resume(saved));
      await toolbox.flush();
    }
    await starter.flush();
    expect(run.checkpoint()).toEqual(saved);
    expect(await runs()).toEqual([1, 1, 1]);
    expect((await status("search", run.pins.search)).open_runs).toBe(1);
  },
);

test("a run counts once if it is first checkpointed after a report, or ends elsewhere", async () => {
  const { join, runs } = fleet();
  const [starter, other] = [join(), join()];
  const run = await starter.start();
  await good(run);
  await starter.flush();
  const saved = run.checkpoint();
  await starter.flush();
  const resumed = await other.resume(saved);
  await bad(resumed);
  await resumed.end();
  await other.flush();
  await bad(run);
  await starter.flush();
  expect(await runs()).toEqual([1, 1, 1]);
});

test.each(["down", "losing-replies"])("a run counts once after the store was %s", async (state) => {
  const { join, runs, store } = fleet();
  const wire = flaky(store);
  const toolbox = join(undefined, wire.store);
  const run = await toolbox.start();
  run.checkpoint();
  await bad(run);
  wire.state = state;
  expect(await toolbox.flush()).toBe(false);
  wire.state = "up";
  await toolbox.flush();
  expect(await runs()).toEqual([1, 1, 1]);
});

test("only runs that the share assigned, and that called the tool, are counted", async () => {
  const catalog = shared(50, { agents: { support: { search: 1 } } });
  const { join, runs } = fleet(catalog);
  const toolbox = join();
  await toolbox.start();
  await toolbox.dispatch(call("search_v2", 7));
  await bad(await toolbox.start({ pins: { search: 2 } }));
  await bad(await toolbox.start({ agent: "support" }));
  for (const row of [{ share: 0 }, { share: 100 }, { killed: "temporary" }]) {
    toolbox.setRouting({ search: { 2: row } });
    await bad(await toolbox.start());
  }
  await toolbox.flush();
  expect(await runs()).toEqual([0, 0, 0]);
});

test("calls that a kill refused are not held against a version", async () => {
  const { join, runs } = fleet();
  const toolbox = join();
  const run = await toolbox.start();
  await good(run);
  toolbox.setRouting({ search: { [run.pins.search]: { killed: "temporary" } } });
  expect(await good(run)).toMatchObject({ error: "schema_version_killed" });
  await toolbox.flush();
  expect(await runs()).toEqual([1, 0, 0]);
});

test("a run leaves its arm when migrate moves its pin, and a child run is in none", async () => {
  const { join, runs } = fleet(shared(0.001));
  const toolbox = join();
  const run = await toolbox.start({ key: "a" });
  await good((await toolbox.migrate(run.checkpoint())).run);
  await bad(await toolbox.start({ parent: run.checkpoint() }));
  toolbox.setRouting({ search: { 2: { share: 100 } } });
  const migrated = await toolbox.migrate(run.checkpoint(), { to: "newest" });
  expect(migrated.moved).toHaveLength(1);
  await bad(migrated.run);
  await toolbox.flush();
  expect(await runs()).toEqual([1, 0, 0]);
});

test("a replacement is compared with the tool that it replaces", async () => {
  const tools = [
    toolEntry("find", 1, { replacedBy: { tool: "search", version: 1 } }),
    toolEntry("search", 1),
  ];
  const { join, status } = fleet(catalogOf({ tools, routing: { search: { 1: { share: 50 } } } }));
  await traffic(join(), 200, (run) => run.pins.search === 1);
  const { rollout } = await status("search", 1);
  expect(rollout).toMatchObject({ verdict: "worse", baseline: ["find@1"] });
});

test("a version says which processes it waits for, and their runs are not compared", async () => {
  const { join, status, runs } = fleet();
  const old = [1, 2].map(() => join(catalogOf({ tools: [toolEntry("search", 1)] })));
  for (const toolbox of old) await toolbox.flush();
  const toolbox = join();
  await traffic(toolbox, 20);
  const waiting = await status();
  expect(waiting.waiting_for).toMatchObject([{ processes: 2, newest: 1 }]);
  for (const shown of [waiting.text, waiting.page]) {
    expect(shown).toMatch(/search@2 waits for 2 processes of deploy \w+, which has search@1/);
  }
  expect(await runs()).toEqual([0, 0, 0]);

  for (const each of old) await each.close();
  await toolbox.flush();
  await traffic(toolbox, 20);
  expect((await status()).waiting_for).toEqual([]);
  expect(await runs()).toEqual([20, 0, 0]);
});

test("a version that waits is not the default", async () => {
  const { join, status } = fleet(catalogOf());
  await join(catalogOf({ tools: [toolEntry("search", 1)] })).flush();
  expect((await status()).versions.map((row) => row.default)).toEqual([true, false]);
});
