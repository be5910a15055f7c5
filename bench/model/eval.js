import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { bin } from "../project.js";
import { CHANGES } from "./changes.js";
import { draft, publishedProject } from "./project.js";

/** Runs the real command on each change. They share a project, so the baseline is asked once. */
export function evaluate({ corpus, origin, model, trials, temperature, maxTokens, cache }) {
  // The list has every tool, but the cases are those of the two that can be confused.
  const cases = corpus.cases.filter(({ expect }) => /weather/i.test(expect.name));
  const root = publishedProject({ tools: corpus.tools, cases });
  const flags = [
    ["--url", `${origin}/v1`, "--model", model],
    ["--trials", trials, "--concurrency", 1],
    ["--temperature", temperature, "--max-tokens", maxTokens],
    cache ? ["--cache", resolve(cache)] : [],
  ].flat();
  for (const [name, edits] of Object.entries(CHANGES)) {
    draft(root, corpus.tools, edits);
    console.log(`\n## toolpin eval: ${name}\n`);
    const command = [bin, "eval", "cases.jsonl", ...flags.map(String)];
    const { status } = spawnSync(process.execPath, command, { cwd: root, stdio: "inherit" });
    console.log(`Exit code ${status}`);
    // 1 is the verdict `worse`.
    if (status !== 0 && status !== 1) throw new Error(`toolpin eval failed on "${name}".`);
  }
}
