// Servers in three languages, each visited directly and then through the proxy.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { Scratch } from "../support/scratch.js";
import {
  adopt,
  CLIENTS,
  commandLine,
  expectSameVisit,
  here,
  npmServer,
  proxied,
  python,
  visit,
} from "./support.js";

const disk = new Scratch();
const [files, repo_path] = [disk.path("files"), disk.path("repository")];

function emptyFolder(name: string) {
  if (disk.exists(name)) disk.remove(name);
  mkdirSync(disk.path(name));
}

const FAILS = true;

const SERVERS = {
  "server-filesystem": {
    command: [...npmServer("server-filesystem"), files],
    newestRevision: "2025-11-25",
    reset: () => {
      emptyFolder("files");
      disk.write("files/notes.txt", "one\ntwo\nthrée\n");
      disk.write("files/data.json", '{ "content": [] }');
      disk.write("files/photo.png", Buffer.alloc(300_000, "\x89PNG"));
    },
    varies: /(created|modified|accessed): [^\\]*/g,
    calls: [
      ["list_allowed_directories", {}],
      ["read_file", { path: `${files}/data.json` }],
      ["read_text_file", { path: `${files}/notes.txt`, head: 2 }],
      ["read_text_file", { path: `${files}/missing.txt` }, FAILS],
      ["read_media_file", { path: `${files}/photo.png` }],
      ["read_multiple_files", { paths: [`${files}/notes.txt`, `${files}/data.json`] }],
      ["create_directory", { path: `${files}/drafts` }],
      ["write_file", { path: `${files}/drafts/a.txt`, content: "first\n" }],
      ["edit_file", { path: `${files}/drafts/a.txt`, edits: [{ oldText: "first", newText: "2" }] }],
      ["move_file", { source: `${files}/drafts/a.txt`, destination: `${files}/b.txt` }],
      ["read_text_file", { path: `${files}/b.txt` }],
      ["list_directory", { path: files }],
      ["list_directory_with_sizes", { path: files, sortBy: "size" }],
      ["directory_tree", { path: files }],
      ["search_files", { path: files, pattern: "*.txt" }],
      ["get_file_info", { path: `${files}/notes.txt` }],
    ],
  },
  "mcp-server-git": {
    command: [python, "-m", "mcp_server_git"],
    newestRevision: "2026-07-28",
    reset: () => {
      emptyFolder("repository");
      const date = "2024-01-01T00:00:00Z";
      const env = { ...process.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
      const git = (...args) => execFileSync("git", args, { cwd: repo_path, env });
      git("init", "--initial-branch=main");
      git("config", "user.name", "Test");
      git("config", "user.email", "test@example.com");
      disk.write("repository/a.txt", "one\n");
      git("add", ".");
      git("commit", "--message=First");
      disk.write("repository/a.txt", "one\ntwo\n");
    },
    varies: /(?<=with hash )\w{40}/g,
    calls: [
      ["git_status", { repo_path }],
      ["git_diff_unstaged", { repo_path, context_lines: 0 }],
      ["git_diff", { repo_path, target: "main" }],
      ["git_add", { repo_path, files: ["a.txt"] }],
      ["git_diff_staged", { repo_path }],
      ["git_reset", { repo_path }],
      ["git_log", { repo_path, start_timestamp: null }],
      ["git_show", { repo_path, revision: "HEAD" }],
      ["git_create_branch", { repo_path, branch_name: "next" }],
      ["git_checkout", { repo_path, branch_name: "next" }],
      ["git_checkout", { repo_path, branch_name: "missing" }, FAILS],
      ["git_branch", { repo_path, branch_type: "local" }],
      ["git_add", { repo_path, files: ["a.txt"] }],
      ["git_commit", { repo_path, message: "Second" }],
    ],
  },
  "a server on the Go SDK": {
    command: [here(".bin/words")],
    newestRevision: "2026-07-28",
    calls: [
      ["split", { text: "to be or not to be", skip: ["or"] }],
      ["split", { text: "a<b,c&d", separator: ",", skip: null }],
      ["split", { text: "" }],
      ["divide", { dividend: 7, divisor: 2 }],
      ["divide", { dividend: 7, divisor: 0 }, FAILS],
      ["picture", {}],
    ],
  },
};

describe.each(Object.entries(SERVERS))("%s", (_, server) => {
  const { command, newestRevision, reset, varies, calls } = server;
  let project: Scratch;
  beforeAll(async () => {
    reset?.();
    project = await adopt("--stdio", commandLine(command));
  });

  async function callEveryTool(mcp) {
    reset?.();
    const results = [];
    for (const [name, args] of calls) {
      const result = await mcp.call(name, args).catch(({ code, message }) => ({ code, message }));
      results.push({ name, result });
    }
    return varies ? JSON.parse(JSON.stringify(results).replace(varies, "")) : results;
  }

  test.each(CLIENTS)("gives %s the same list and results through the proxy", async (kind) => {
    const direct = await visit(kind, command, callEveryTool);
    const revision = kind.endsWith("2026-07-28") ? newestRevision : "2025-11-25";
    expect(direct.handshake.revision).toBe(revision);
    expect(new Set(calls.map(([name]) => name))).toEqual(
      new Set(direct.list.tools.map(({ name }) => name)),
    );
    expect(direct.results.map(({ result }) => result.isError === true || "code" in result)).toEqual(
      calls.map(([, , fails]) => fails === FAILS),
    );

    expectSameVisit(await visit(kind, proxied(project, command), callEveryTool), direct);
  });
});
