// Does what a page of the manual tells its reader to do, from top to bottom.
import * as fs from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { repository, run } from "../support/scratch.js";

/**
 * A `ts` or `js` block is a file that its first line names, a `diff` block edits one, an `sh` block
 * is run, and a `text` block holds lines that the last command printed. The walk ends where the
 * page says that the rest is reference. Returns everything that the commands printed.
 */
export async function followPage(page: string, folder: string, tarball: string) {
  const [walk] = fs.readFileSync(join(repository, page), "utf8").split("The rest of this page is");
  const outputs = [];
  for (const [, language, block] of walk.matchAll(/^```(\w+)\n([^]*?)^```$/gm)) {
    const [first, ...rest] = block.trimEnd().split("\n");
    const file = join(folder, first.replace(/^(\/\/|---) /, ""));
    if (language === "ts" || language === "js") {
      fs.writeFileSync(file, block);
    } else if (language === "diff") {
      for (const hunk of rest.join("\n").split("\n@@\n")) applyHunk(file, hunk);
    } else if (language === "sh") {
      const script = block.replace(/path\/to\/\S+/, tarball);
      const outcome = await run("bash", ["-e", "-c", script], folder, { NO_COLOR: "1" });
      expect(outcome.code, `${block}${outcome.output}`).toBe(0);
      outputs.push(outcome.output);
    } else if (language === "text") {
      for (const line of [first, ...rest]) expect(outputs.at(-1)).toContain(line);
    }
  }
  return outputs.join("\n");
}

function applyHunk(file: string, hunk: string) {
  const side = (sign) =>
    hunk
      .split("\n")
      .flatMap((line) => (line[0] === sign ? line.slice(1) : []))
      .join("\n");
  const text = fs.readFileSync(file, "utf8");
  expect(text).toContain(side("-"));
  fs.writeFileSync(
    file,
    text.replace(side("-"), () => side("+")),
  );
}
