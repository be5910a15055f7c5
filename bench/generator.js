import { spawn, spawnSync } from "node:child_process";
import { on } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { compare, interleave, row, seconds, worker } from "./measure.js";
import {
  bin,
  callText,
  emptyProject,
  forgetOutput,
  syntheticProject,
  toolpin,
  write,
} from "./project.js";

export async function gen({ history }) {
  if (history === undefined || !existsSync(history)) {
    console.log("| gen of a real history | | skipped: pass --history <folder of tool lists> | |");
    return;
  }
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
  row(`Cold gen of ${schemas} schemas`, compare(times.cold, times.baseline, "s"), { atMost: 2 });
  row("gen after editing one tool", compare(times.edited, times.baseline, "s"), { atMost: 0.4 });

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
  row(
    "`--watch`, from saving one tool to done",
    compare(watching.watched, watching.baseline, "s"),
    { atMost: 0.1 },
  );
}

/** Runs a command that must succeed. Gives its time, and its peak memory in kilobytes. */
function measured(root, ...args) {
  const preload = join(import.meta.dirname, "workers/peak-memory.js");
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, ["--import", preload, bin, ...args], {
    cwd: root,
    stdio: ["ignore", "ignore", "pipe"],
  });
  if (status !== 0) throw new Error(String(stderr));
  return { time: (performance.now() - start) / 1000, peak: Number(stderr) };
}

export async function scale() {
  let peak = 0;
  const cold = (root) => () => {
    forgetOutput(root);
    const run = measured(root, "gen");
    peak = Math.max(peak, run.peak);
    return run.time;
  };
  const times = await interleave(
    { small: cold(syntheticProject(200)), large: cold(syntheticProject(2000)) },
    1,
  );
  row(
    "Cold gen of 2,000 tools of 5 versions, against 200",
    compare(times.large, times.small, "s"),
    { atMost: 12 },
  );
  row("Its peak memory, against the limit", compare([peak / 2 ** 20], [2], "GB"), { atMost: 1 });
}

export function replay() {
  const root = syntheticProject(4);
  toolpin(root, "gen");
  toolpin(root, "publish");
  const lines = [0, 1, 2, 3].map(
    (tool) => `{"name":"tool${tool}_v2","arguments":${callText(tool, 2)}}\n`,
  );
  for (const flags of [[], ["--upgrade", "--out", "out.jsonl"]]) {
    const [small, large] = [100_000, 1_000_000].map((calls) => {
      write(root, "calls.jsonl", lines.join("").repeat(calls / lines.length));
      return measured(root, "replay", "calls.jsonl", ...flags);
    });
    const command = ["replay", ...flags.slice(0, 1)].join(" ");
    row(
      `\`${command}\` of a million calls, against 100,000`,
      compare([large.time], [small.time], "s"),
      { atMost: 12 },
    );
    row("Its peak memory, against the limit", compare([large.peak / 1024], [300], "MB"), {
      atMost: 1,
    });
  }
}
