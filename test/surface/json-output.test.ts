// Scripts read --json, so its keys are public too. One tool's life runs every command.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { sqliteStore } from "../../dist/runtime/integrations/sqlite.js";
import { chatServer } from "../eval/chat-server.js";
import { git } from "../history/project.js";
import { toolboxOf } from "../store/fixture.js";
import { repository, Scratch } from "../support/scratch.js";
import { commands } from "./surface.js";

const recorded = readFileSync(join(repository, "test/surface/json-keys.txt"), "utf8")
  .trim()
  .split(/\r?\n/);
const printed = new Set();

/** These hold the user's own names and values. */
const USER_DATA = ["witness", "errors", "pins"];

function keysOf(value, path) {
  if (Array.isArray(value)) return value.flatMap((item) => keysOf(item, `${path}[]`));
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [
    `${path}.${key}`,
    ...(USER_DATA.includes(key) ? [] : keysOf(inner, `${path}.${key}`)),
  ]);
}

async function branchesThatBothPublished() {
  const project = new Scratch({ ".gitignore": "node_modules" });
  const commit = async (field) => {
    project.tool("a", `input: Type.Object({ ${field}: Type.Optional(Type.String()) })`);
    await project.must("publish");
    await git(project.root, "add", "--all");
    await git(project.root, "commit", "--message", field);
  };
  await git(project.root, "init", "--initial-branch", "main");
  await commit("q");
  await git(project.root, "branch", "ours");
  await commit("q: Type.Optional(Type.String()), theirs");
  await git(project.root, "switch", "ours");
  await commit("q: Type.Optional(Type.String()), ours");
  await git(project.root, "merge", "--strategy", "ours", "--no-edit", "main");
  return project;
}

/** Both arms have runs, and then a process starts that lacks the new version. */
async function duringRollout(project, look) {
  const { catalog } = await project.load();
  const open = (own) => toolboxOf({ store: sqliteStore(project.path("rollout.db")) }, own);
  await project.must("route", "search@2", "--share", "50", "--store", "rollout.db", "--create");
  const toolbox = open(catalog);
  for (const key of "abcdefghij") {
    const run = await toolbox.start({ key });
    await run.dispatch({ name: run.names.search, arguments: {} });
  }
  await toolbox.close();
  const tools = catalog.tools.map((tool) => ({
    ...tool,
    versions: [{ ...tool.versions[0], next: undefined }],
  }));
  const older = open({ ...catalog, tools });
  await older.flush();
  await look();
  await older.close();
}

/** A model that answers in every way that eval reports on. */
async function withModel(project, look) {
  const prompts = ["wrong", "invalid", "silent", "failing"];
  const cases = prompts.map((prompt) => ({
    prompt,
    expect: { name: "search_v1", arguments: { q: "a" } },
  }));
  project.write("eval.jsonl", cases.map((each) => JSON.stringify(each)).join("\n"));
  const { flags, close } = await chatServer(({ prompt, tools }) => {
    const [name] = Object.keys(tools);
    const field = name === "search_v1" ? "q" : "query";
    return { wrong: [name, { [field]: "b" }], invalid: [name, {}], silent: "No.", failing: 400 }[
      prompt
    ];
  });
  await look([...flags, "--trials=1"]).finally(close);
}

beforeAll(async () => {
  const inputSchema = { type: "object", properties: { q: { type: "string" } }, required: ["q"] };
  const calls = [{ q: "a" }, { q: 1 }].map((args) => ({ name: "search_v1", arguments: args }));
  const project = new Scratch({
    "toolpin.config.json": '{ "scheme": "suffix" }',
    "tools.json": JSON.stringify([{ name: "search", inputSchema }]),
    "server.js": `import { Server } from "@modelcontextprotocol/server";
      import { serveStdio } from "@modelcontextprotocol/server/stdio";
      serveStdio(() => {
        const server = new Server({ name: "a", version: "1" }, { capabilities: { tools: {} } });
        server.setRequestHandler("tools/list", () => (${JSON.stringify({ tools: [{ name: "search", inputSchema }] })}));
        return server;
      });`,
    "calls.jsonl": calls.map((call) => JSON.stringify(call)).join("\n"),
  });
  async function record(line, where = project) {
    const [command, ...args] = Array.isArray(line) ? line : line.split(" ");
    const { stdout } = await where.cli(command, ...args, "--json");
    for (const key of keysOf(JSON.parse(stdout), command)) printed.add(key);
  }

  for (const line of ["import tools.json", "init", "gen", "publish"]) await record(line);
  await record(["diff", "--stdio", "node server.js"]);
  await record("diff tools.json tools.json tools.json");
  await record("copy-runtime shipped");
  project.edit("definitions/search/tool.ts", "q: Type.String()", "query: Type.String()");
  for (const line of ["bump", "gen", "diff", "check"]) await record(line);
  project.edit("definitions/search/tool.ts", "2: {", '2: { changes: [renamed("q", "query")],');
  project.edit("definitions/search/tool.ts", "{ defineTool }", "{ defineTool, renamed }");
  await record("gen");
  await withModel(project, (flags) => record(["eval", "eval.jsonl", ...flags]));
  await record("replay calls.jsonl --save");
  await record("replay calls.jsonl --cases cases.jsonl");
  await record("replay calls.jsonl --upgrade --out upgraded.jsonl");
  await record("gen");
  await record("publish");

  const { createToolbox } = await project.load();
  const store = sqliteStore(project.path("fleet.db"));
  const toolbox = createToolbox({ handlers: { search: () => "found" }, store });
  for (const call of [...calls, { name: "invented" }]) await toolbox.dispatch(call, { agent: "a" });
  await toolbox.close();

  await record("sunset --store fleet.db");
  await duringRollout(project, () => record("status --store rollout.db"));
  await record("route search@1 --kill temporary --store fleet.db");
  await record("status --store fleet.db");
  await record("route search@1 --status rejecting --store fleet.db");
  await record("prune --store fleet.db --dry-run");
  await record("prune search --through 1 --force");

  await record("rebase main", await branchesThatBothPublished());
});

test("every command has its keys recorded", async () => {
  const names = (await commands())
    .filter(({ options }) => options.some(({ long }) => long === "--json"))
    .map((command) => command.name());
  expect(new Set(recorded.map((line) => line.split(".")[0]))).toEqual(new Set(names));
});

test("no key of --json has been removed", () => {
  expect(recorded.filter((line) => !printed.has(line))).toEqual([]);
});

test("every key of --json is recorded in json-keys.txt, since it can never be removed", () => {
  expect([...printed].filter((line) => !recorded.includes(line))).toEqual([]);
});
