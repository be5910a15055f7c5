// One version's whole life on a fake clock. The tests share one project and run in order.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { readLiveStatus } from "../../generator/commands/fleet/open.js";
import { loadProject } from "../../generator/load/project.js";
import { sunset } from "../../runtime/operations/fleet/sunset.js";
import { sqliteStore } from "../../runtime/integrations/sqlite.js";
import { DAY, HOUR } from "../../runtime/core/time.js";
import { git } from "../history/project.js";
import type { Scratch } from "../support/scratch.js";
import { handlers, newCall, oldCall, searchProject, V1 } from "./project.js";

const STORE = "fleet.db";
let project: Scratch;
let toolbox;
let checkpoint;

const PRUNE = ["prune", "search", "--through", "1", "--store", STORE];

const openStore = () => sqliteStore(project.path(STORE));

/** Replaces the running process with one built from the definitions as they are now. */
async function deploy() {
  const { createToolbox } = await project.load();
  await toolbox?.close();
  toolbox = createToolbox({ handlers, store: openStore(), storeTiming: { flushIntervalMs: HOUR } });
  await toolbox.flush();
}

/** Lets days pass, then runs the scheduled job. */
async function sunsetAfter(days: number) {
  for (let day = 0; day < days; day++) {
    await toolbox.flush();
    vi.setSystemTime(Date.now() + DAY);
  }
  await toolbox.flush();
  const { catalog } = await project.load("generated/catalog.ts");
  const { moves, blocked } = await sunset({ catalog, store: openStore(), apply: true });
  await toolbox.flush();
  return moves[0]?.to ?? blocked[0]?.blockers.map(({ code }) => code);
}

beforeAll(async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 200 * DAY });
  project = await searchProject(V1);
});
afterAll(() => toolbox?.close());

test("v1 is published and used, and as the only version it stays", async () => {
  await project.must("publish");
  await deploy();
  expect(await sunsetAfter(40)).toBeUndefined();
  const run = await toolbox.start();
  expect(await run.dispatch(oldCall)).toMatchObject({ ok: true });
  checkpoint = run.checkpoint();
});

test("an edit becomes v2; the old run goes on and holds v1", async () => {
  project.edit(
    "definitions/search/tool.ts",
    "{ q: Type.String() })",
    '{ query: Type.String() }), changes: [renamed("q", "query")]',
  );
  await project.must("bump");
  await project.must("gen");
  await project.must("publish");
  await deploy();
  expect(await sunsetAfter(10)).toEqual(["open_runs", "recent_calls", "old_deploy"]);
  const run = await toolbox.resume(checkpoint);
  expect(await run.dispatch(oldCall)).toMatchObject({ ok: true, schema_version: 1 });
  await run.end();
});

test("an idle window retires it: calls are served, and new pins refused", async () => {
  expect(await sunsetAfter(29)).toEqual(["recent_calls"]);
  expect(await sunsetAfter(1)).toBe("retired");
  await expect(toolbox.start({ pins: { search: 1 } })).rejects.toMatchObject({
    code: "pin_refused",
  });
  expect(await sunsetAfter(5)).toEqual(["recent_change"]);
  expect((await project.cli(...PRUNE)).stderr).toContain("search@1 is retired");
  expect(await toolbox.dispatch(oldCall)).toMatchObject({ ok: true });
});

test("another makes it reject", async () => {
  expect(await sunsetAfter(29)).toEqual(["recent_calls"]);
  expect(await sunsetAfter(1)).toBe("rejecting");
  expect(await toolbox.dispatch(oldCall)).toMatchObject({ error: "unknown_schema_version" });
  await expect(toolbox.resume(checkpoint)).rejects.toMatchObject({ code: "bundle_expired" });
});

test("and after one more it is ready to delete", async () => {
  expect(await sunsetAfter(30)).toBe("ready_to_delete");
  const loaded = (await loadProject(project.root)).project;
  const first = { tool: "search", version: 1 };
  expect((await readLiveStatus(loaded))(first)).toBe("deprecated");
  expect((await readLiveStatus(loaded, project.path(STORE)))(first)).toBe("rejecting");
});

test("pruned, it leaves a tombstone that names v2, and history passes the gate", async () => {
  project.write(".gitignore", `node_modules\n${STORE}*\n`);
  await git(project.root, "init", "-q");
  await git(project.root, "add", "-A");
  await git(project.root, "commit", "-qm", "Serve v1 and v2");
  await project.must(...PRUNE);
  await project.must("check", "--against", "HEAD");
  expect(project.exists("generated/search/v1.test.ts")).toBe(false);

  await deploy();
  expect(await toolbox.dispatch(newCall)).toMatchObject({ ok: true });
  expect(await toolbox.dispatch(oldCall)).toMatchObject({
    error: "unknown_schema_version",
    hint: expect.stringContaining("search_v2"),
  });
  await expect(toolbox.resume(checkpoint)).rejects.toMatchObject({ code: "bundle_expired" });
  expect(await sunsetAfter(1)).toBeUndefined();
});
