// What users stored with an earlier release. The samples are never edited: a new format adds its own.
import { cpSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { redisStore } from "../../dist/runtime/integrations/redis.js";
import { sqliteStore } from "../../dist/runtime/integrations/sqlite.js";
import { findProgram, RedisServer } from "../store/tools.js";
import { bin, run, Scratch } from "../support/scratch.js";

describe("format 1", () => {
  const writtenAt = 1798284800000;
  const project = new Scratch();
  const handlers = {
    find_note: ({ query, limit, folder }) => ({ ids: [query, folder], total: limit }),
  };
  let createToolbox;
  let checkpoint;

  beforeAll(async () => {
    cpSync(join(import.meta.dirname, "format-1"), project.root, { recursive: true });
    await project.must("gen");
    ({ createToolbox } = await project.load());
    checkpoint = JSON.parse(project.read("checkpoint.json"));
    vi.setSystemTime(writtenAt);
  });
  afterAll(() => void vi.useRealTimers());

  test("published versions, a tombstone, saved calls and the routing table open unchanged", async () => {
    const before = project.snapshot("definitions");
    await project.must("check");
    expect((await project.must("publish")).stdout).toContain("Nothing to publish");
    expect(project.snapshot("definitions")).toEqual(before);
    expect(project.read("generated/find_note/v2.test.ts")).toContain('"rent"');
    expect(await createToolbox({ handlers }).dispatch({ name: "find_note_v1" })).toMatchObject({
      error: "unknown_schema_version",
    });
  });

  test("a checkpoint resumes with the same bytes, and is written back the same", async () => {
    const resumed = await createToolbox({ handlers }).resume(checkpoint);
    expect(JSON.stringify(resumed.tools)).toBe(project.read("tools.json").trim());
    expect(resumed.checkpoint()).toEqual(checkpoint);
    const call = { name: "find_note_v2", arguments: '{"text":"rent","limit":null}' };
    expect(await resumed.dispatch(call)).toMatchObject({
      result: { ids: ["rent", "inbox"] },
      warnings: [{ code: "backfilled" }, { message: expect.stringContaining("example.com/notes") }],
    });
  });

  async function expectWhole(store, address) {
    const clock = `data:text/javascript,Date.now=()=>${writtenAt}`;
    const args = ["--import", clock, bin, "status", "--json", "--store", address];
    const status = async () =>
      JSON.parse((await run(process.execPath, args, project.root)).stdout).versions.slice(-2);
    expect(await status()).toMatchObject([
      { schema_version: 2, calls: 2, errors: { schema_mismatch: 1 }, open_runs: 1 },
      { schema_version: 3, killed: "temporary", changes: [{ by: "operator" }] },
    ]);
    const toolbox = createToolbox({ handlers, store });
    expect((await toolbox.resume(checkpoint.bundle_id)).pins).toEqual({ find_note: 2 });
    expect((await toolbox.dispatch({ name: "find_note_v3" })).error).toBe("schema_version_killed");
    await toolbox.dispatch({ name: "find_note_v2", arguments: { text: "rent" } });
    expect(await toolbox.close()).toBe(true);
    expect((await status())[0]).toMatchObject({ calls: 3, errors: { schema_mismatch: 1 } });
  }

  test("a SQLite store opens whole, and is added to", async () => {
    const database = new Database(project.path("store.db"));
    database.exec(project.read("sqlite.sql"));
    database.close();
    await expectWhole(sqliteStore(project.path("store.db")), "store.db");
  });

  test.runIf(findProgram(["redis-server"], "the stored Redis sample"))(
    "a Redis store opens whole, and is added to",
    async () => {
      const server = await new RedisServer().start();
      for (const line of project.read("redis.jsonl").trim().split("\n"))
        await server.command(...JSON.parse(line));
      await expectWhole(redisStore(server.url), server.url);
    },
  );
});
