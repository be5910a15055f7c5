import { execFileSync, spawn } from "node:child_process";
import { on, once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { text } from "node:stream/consumers";
import { compare, interleave, row, seconds, skipped, worker } from "./measure.js";
import {
  bin,
  callText,
  emptyProject,
  forgetOutput,
  repository,
  syntheticProject,
  toolpin,
  write,
} from "./project.js";
import { buildRelease } from "./released.js";

export async function gen({ history }) {
  if (!existsSync(history))
    return skipped("gen of a real history", "pass --history <folder of tool lists>");
  const lists = readdirSync(history)
    .toSorted()
    .map((name) => join(history, name));
  const root = emptyProject();
  toolpin(root, "import", ...lists);
  toolpin(root, "gen");

  const tools = readdirSync(join(root, "definitions"));
  let edits = 0;
  /** Rewords another tool each time, spread over the project. */
  function edit() {
    edits += 1;
    const file = `definitions/${tools[(edits * 37) % tools.length]}/tool.ts`;
    write(
      root,
      file,
      readFileSync(join(root, file), "utf8").replace(
        /description(?::| =)\s+"/,
        `$&Edit ${edits}. `,
      ),
    );
  }

  let schemas = 0;
  const baseline = () => seconds(() => (schemas = worker("types-only", ...lists)));
  const after = (prepare) => () => {
    prepare();
    return seconds(() => toolpin(root, "gen"));
  };
  const times = await interleave(
    { baseline, cold: after(() => forgetOutput(root)), edited: after(edit) },
    9,
  );
  row(`Cold gen of ${schemas} schemas`, compare(times.cold, times.baseline, "s"));
  row("gen after editing one tool", compare(times.edited, times.baseline, "s"));

  const watcher = spawn(process.execPath, [bin, "gen", "--watch"], {
    cwd: root,
    stdio: ["ignore", "ignore", "pipe"],
  });
  // The watcher writes one line to stderr after each run.
  const runs = on(watcher.stderr, "data");
  await runs.next();
  async function watched() {
    const start = performance.now();
    edit();
    await runs.next();
    return (performance.now() - start) / 1000;
  }
  const watching = await interleave({ baseline, watched }, 9);
  watcher.kill();
  row("`--watch`, from saving one tool to done", compare(watching.watched, watching.baseline, "s"));
}

/**
 * Runs a command of the toolpin that `root` has installed, which must succeed. Gives its time, and
 * its peak memory in megabytes: all its threads, and its children as sampled meanwhile.
 */
async function measured(root, ...args) {
  const preload = join(import.meta.dirname, "workers/peak-memory.js");
  const installed = join(root, "node_modules/toolpin", relative(repository, bin));
  const start = performance.now();
  const command = spawn(process.execPath, ["--import", preload, installed, ...args], {
    cwd: root,
    stdio: ["ignore", "ignore", "pipe"],
  });
  let sampled = 0;
  const sampler = setInterval(() => (sampled = Math.max(sampled, memoryOf(command.pid))), 250);
  const [stderr, [status]] = await Promise.all([text(command.stderr), once(command, "close")]);
  clearInterval(sampler);
  if (status !== 0) throw new Error(stderr);
  return {
    time: (performance.now() - start) / 1000,
    peak: Math.max(Number(stderr), sampled) / 1024,
  };
}

/** The resident kilobytes of a process and its children. gen's one child is esbuild. */
function memoryOf(pid) {
  return execFileSync("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "rss="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/).map(Number))
    .reduce((sum, [id, parent, size]) => (id === pid || parent === pid ? sum + size : sum), 0);
}

export async function scale() {
  const work = "Cold gen of 2,000 tools of 5 versions, against the first release";
  const release = buildRelease();
  if (release === undefined) return skipped(work, "git does not have the release's commit");
  const root = syntheticProject(2000);
  const ours = await measured(root, "gen");
  forgetOutput(root);
  rmSync(join(root, "node_modules/toolpin"));
  symlinkSync(release, join(root, "node_modules/toolpin"));
  const theirs = await measured(root, "gen");
  row(work, compare([ours.time], [theirs.time], "s"));
  row("Its peak memory, with threads and children", compare([ours.peak], [theirs.peak], "MB"));
}

export async function replay() {
  const root = syntheticProject(4);
  toolpin(root, "gen");
  toolpin(root, "publish");
  const lines = [0, 1, 2, 3].map(
    (tool) => `{"name":"tool${tool}_v2","arguments":${callText(tool, 2)}}\n`,
  );
  for (const flags of [[], ["--upgrade", "--out", "out.jsonl"]]) {
    const replayOf = (calls) => {
      write(root, "calls.jsonl", lines.join("").repeat(calls / lines.length));
      return measured(root, "replay", "calls.jsonl", ...flags);
    };
    const [small, large] = [await replayOf(100_000), await replayOf(1_000_000)];
    const command = ["replay", ...flags.slice(0, 1)].join(" ");
    row(
      `\`${command}\` of a million calls, against 100,000`,
      compare([large.time], [small.time], "s"),
    );
    row("Its peak memory", compare([large.peak], [small.peak], "MB"));
  }
}
