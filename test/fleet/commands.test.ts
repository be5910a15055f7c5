import { userInfo } from "node:os";
import { pathToFileURL } from "node:url";
import Database from "libsql";
import { chromium } from "playwright-core";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { sqliteStore } from "../../runtime/integrations/sqlite.js";
import { DAY, HOUR } from "../../runtime/core/time.js";
import { findProgram, RedisServer, temporaryFolder } from "../store/tools.js";
import { bin, run, type Scratch } from "../support/scratch.js";
import { handlers, newCall, oldCall, searchProject, V1, V2, V3 } from "./project.js";

const MARKUP = `</title></svg><img src=x onerror="document.title='run'">{{x}}\u001b[2J`;
let project: Scratch;
let stores = 0;

beforeAll(async () => {
  project = await searchProject(V1, V2, V3);
});

/** Forty days up to now: v1 is called for the first five, and v2 throughout. */
async function storeWithTraffic() {
  const file = `traffic${++stores}.db`;
  const { createToolbox } = await project.load();
  const now = Date.now();
  vi.useFakeTimers({ toFake: ["Date"], now: now - 40 * DAY });
  const store = sqliteStore(project.path(file));
  const toolbox = createToolbox({ handlers, store, storeTiming: { flushIntervalMs: HOUR } });
  for (let day = 1; day <= 40; day++) {
    await toolbox.flush();
    vi.setSystemTime(Date.now() + DAY);
    if (day <= 5) await toolbox.dispatch(oldCall);
    await toolbox.dispatch(newCall, { agent: MARKUP });
  }
  const open = await toolbox.start({ pins: { search: 2 } });
  for (const call of [{ ...newCall, arguments: {} }, newCall]) await open.dispatch(call);
  await toolbox.dispatch({ name: "invented", arguments: {} });
  await toolbox.close();
  vi.useRealTimers();
  return file;
}

const json = async (...args: string[]) =>
  JSON.parse((await project.must(...args, "--json")).stdout);

describe("status", () => {
  test("gives each version's signals and blockers, as JSON and as text", async () => {
    const store = await storeWithTraffic();
    const status = await json("status", "--store", store, "--window", "240h");
    expect(status).toMatchObject({
      covered_seconds: 864_000,
      other_calls: [{ tool: null, calls: 1 }],
    });
    expect(status.versions).toMatchObject([
      {
        tool: "search",
        schema_version: 1,
        status: "deprecated",
        calls: 0,
        next: "retired",
        blockers: [],
      },
      {
        schema_version: 2,
        errors: { schema_mismatch: 1 },
        corrected_share: 1,
        open_runs: 1,
        blockers: [{ code: "open_runs" }, { code: "recent_calls" }],
        agents: [{ agent: null, calls: 2 }, { agent: MARKUP }],
      },
      { schema_version: 3, status: "active", default: true, next: null },
    ]);
    const args = [bin, "status", "--window", "60d"];
    const { stdout } = await run(process.execPath, args, project.root, { TOOLPIN_STORE: store });
    expect(stdout).toMatch(/search@2 +deprecated +42 +1 +2\.4% +100% +1 /);
    expect(stdout).toContain("counters cover 40d of the 60d window");
    expect(stdout).not.toContain("\u001b");
  });

  test.each([
    [["--html", "kept.db"], "ends in .html"],
    [["--grace", "91d"], "up to 90d"],
  ])("refuses %j", async (args, message) => {
    const { code, stderr } = await project.cli("status", "--store", "kept.db", ...args);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
  });

  test("outside the project, it says so instead of showing an empty fleet", async () => {
    const args = [bin, "status", "--store", project.path(await storeWithTraffic())];
    const { code, stderr } = await run(process.execPath, args, temporaryFolder());
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("no tool in") });
  });

  test.each(["marks SET at", "counts SET amount", "spans SET since"])(
    "a value that is no number is named: %s",
    async (column) => {
      const store = await storeWithTraffic();
      new Database(project.path(store)).exec(`UPDATE ${column} = 'soon'`);
      const { code, stderr } = await project.cli("status", "--store", store);
      expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining("a damaged") });
    },
  );

  test("the dashboard shows a first day's calls as a dot", async () => {
    const { createToolbox } = await project.load();
    const toolbox = createToolbox({ handlers, store: sqliteStore(project.path("new/first.db")) });
    await toolbox.dispatch(oldCall);
    await toolbox.close();
    await project.must("status", "--store", "new/first.db", "--html", "first.html");
    expect(project.read("first.html").match(/<circle class="c\d"/g)).toHaveLength(3);
  });

  const browser = findProgram(
    ["chromium", "chromium-browser", "google-chrome"],
    "the dashboard's browser test",
  );
  test.skipIf(!browser)(
    "the dashboard draws its curves, fetches nothing, and keeps names as text",
    async () => {
      await project.must(
        "status",
        "--store",
        await storeWithTraffic(),
        "--window",
        "45d",
        "--html",
        "out/fleet.html",
      );
      // The guard of the test set-up does not reach into a browser.
      const args = ["--host-resolver-rules=MAP * ~NOTFOUND"];
      const opened = await chromium.launch({ executablePath: browser, args });
      try {
        const page = await opened.newPage({ viewport: { width: 400, height: 800 } });
        const requests: string[] = [];
        page.on("request", (request) => requests.push(request.url()));
        const url = pathToFileURL(project.path("out/fleet.html")).href;
        await page.goto(url);
        expect(requests).toEqual([url]);
        expect(await page.locator("img, script").count()).toBe(0);
        expect(await page.locator(".legend span").allTextContents()).toContain(
          MARKUP.replace("\u001b", "\\u001b"),
        );
        const figure = page.locator("figure").first();
        const widths = await figure
          .locator("path")
          .evaluateAll((paths) => paths.map((path) => path.getBBox().width));
        expect(widths.map((width) => width > 250)).toEqual([true, true]);
        expect(await figure.locator("rect").count()).toBeGreaterThanOrEqual(4);
        expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(400);
      } finally {
        await opened.close();
      }
    },
  );
});

describe("route", () => {
  test("changes a range, says what and who, and can undo it", async () => {
    const route = async (...args: string[]) =>
      (await project.must("route", ...args, "--create", "--store", "routes.db")).stdout;
    const first = await route("search@1-2", "--status", "Shimmed", "--kill", "temporary");
    for (const version of [1, 2]) {
      expect(first).toContain(
        `search@${version}: status deprecated -> retired, killed none -> temporary (by ${userInfo().username})`,
      );
    }
    expect(first).toContain("No process has reported");
    expect(await route("search@2", "--kill", "temporary")).toContain("nothing changed");
    await route("search@1", "--revive", "--sunset-at", "2999-01-01", "--by", "oncall");
    await route("search@2", "--reset");
    const [v1, v2] = (await json("status", "--store", "routes.db")).versions;
    expect(v1).toMatchObject({
      status: "retired",
      sunset_at: "2999-01-01",
      changes: [{}, { by: "oncall" }],
    });
    expect([v1.killed, v2.killed, v2.status]).toEqual([undefined, undefined, "deprecated"]);
  });

  test.each([
    [["serch@1", "--revive"], "The nearest is search"],
    [["search@2-4", "--revive"], "search has no version 4"],
    [["search@2-1", "--revive"], "<tool>@<first>-<last>"],
    [["search@1", "--status", "gone"], "Use one of: shadow"],
    [["search@1", "--sunset-at", "2031-02-30"], "Use a date such as"],
    [["search@1", "--kill", "temporary", "--revive"], "cannot be used with"],
    [["search@1"], "Say what to change"],
  ])("refuses %j", async (args, message) => {
    const { code, stderr } = await project.cli("route", ...args, "--store", "refused.db");
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
    expect(project.exists("refused.db")).toBe(false);
  });

  test("a bad row in the store stops every command, changes nothing, and can be reset", async () => {
    const store = sqliteStore(project.path("bad.db"));
    const bad = {
      revision: 1,
      text: JSON.stringify({ table: { search: { 1: { status: "gone" } } }, history: [] }),
    };
    await store.writeRouting(bad, 0);
    for (const args of [["status"], ["sunset", "--apply"], ["route", "search@2", "--revive"]]) {
      const outcome = await project.cli(...args, "--store", "bad.db");
      expect(outcome).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/search\.1\.status.*--reset/),
      });
    }
    expect(await store.readRouting()).toEqual(bad);
    await project.must("route", "search@1", "--reset", "--store", "bad.db");
    await project.must("status", "--store", "bad.db");
  });

  test("a broken agents.ts stops a sunset, but not a kill", async () => {
    project.write("definitions/agents.ts", "export default {");
    const killing = await project.cli(
      "route",
      "search@1",
      "--kill",
      "permanent",
      "--create",
      "--store",
      "kill.db",
    );
    const sunsetting = await project.cli("sunset", "--apply", "--store", "kill.db");
    project.remove("definitions/agents.ts");
    expect(killing.code).toBe(0);
    expect(sunsetting.code).not.toBe(0);
    expect(sunsetting.output).toContain("agents.ts");
  });
});

test("sunset shows its moves with evidence, and two that apply at once make one step", async () => {
  const store = await storeWithTraffic();
  const { stdout } = await project.must("sunset", "--store", store);
  expect(stdout).toMatch(
    /Would move.*\n +search@1 deprecated -> retired: no calls in 35d of counters/,
  );
  expect(stdout).toMatch(/search@2 deprecated -> retired: 1 open run; last called/);
  const both = await Promise.all([1, 2].map(() => json("sunset", "--apply", "--store", store)));
  expect(both.flatMap(({ moves }) => moves)).toMatchObject([{ schema_version: 1, to: "retired" }]);
});

describe("a store that cannot be used", () => {
  test.each(["status", "sunset", "route search@1 --kill temporary", "prune search --through 1"])(
    "%s does not make a mistyped file",
    async (command) => {
      const outcome = await project.cli(...command.split(" "), "--store", "mistyped.db");
      expect(outcome).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("mistyped.db does not exist"),
      });
      expect(project.exists("mistyped.db")).toBe(false);
    },
  );

  test("route does not make a mistyped folder", async () => {
    const { code } = await project.cli(
      "route",
      "search@1",
      "--revive",
      "--create",
      "--store",
      "no/such.db",
    );
    expect([code, project.exists("no")]).toEqual([2, false]);
  });

  test.each([
    "postgres://user:hunter2@127.0.0.1/db",
    "user:hunter2@127.0.0.1:6379",
    "localhost:6379/0",
    "",
  ])("%j", async (address) => {
    const { code, output } = await project.cli("route", "search@1", "--revive", "--store", address);
    expect({ code, output }).toEqual({
      code: 2,
      output: expect.stringContaining("Name the store with --store"),
    });
    expect(output).not.toContain("hunter2");
  });

  test.skipIf(!findProgram(["redis-server"], "the stopped-Redis test"))(
    "a Redis that is stopped",
    async () => {
      const redis = await new RedisServer("hunter2").start();
      await redis.stop();
      const { code, output } = await project.cli("status", "--json", "--store", redis.url);
      expect({ code, output }).toEqual({
        code: 2,
        output: expect.stringContaining("ECONNREFUSED"),
      });
      expect(output).not.toContain("hunter2");
    },
  );
});
