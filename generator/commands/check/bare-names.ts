// `unversioned` is not frozen, but to move it across a break makes old calls mean something else.
import type { Project, Tool } from "../../project/model.js";
import { generatedPath } from "../../project/names.js";
import type { Findings, Problem } from "../../support/problem.js";
import { readCommitted } from "./git.js";

/** A commit's tool.ts cannot be run, but its generated entry says the same. */
const LISTED = /^\s*unversioned: \[([\d,\s]*)\]/m;

/** It is only a warning once the versions that the name meant are pruned: their callers are gone. */
export function findMovedBareNames(
  { config, tools }: Project,
  commit: string,
  ref: string,
): Findings {
  const entries = readCommitted(config.root, commit, config.generated, (file) =>
    file.endsWith("/index.ts"),
  );
  const findings: Findings = { problems: [], warnings: [] };
  for (const tool of tools) {
    const listed = LISTED.exec(entries.get(generatedPath(config, tool, "index.ts")) ?? "")?.[1];
    const before = listed?.match(/\d+/g)?.map(Number) ?? [];
    const majors = new Set(tool.unversioned.map((version) => majorOf(tool, version)));
    const left = before.filter((version) => !majors.has(majorOf(tool, version)));
    if (left.length === 0) continue;
    const isServed = tool.versions.some(({ number }) => left.includes(number));
    if (tool.unversioned.some((version) => !before.includes(version)))
      findings[isServed ? "problems" : "warnings"].push(moved(tool, left, ref));
    else if (isServed) findings.warnings.push(dropped(tool, left, ref));
  }
  return findings;
}

/** A draft has no frozen major yet, so it counts as a major of its own. */
function majorOf({ versions, tombstones }: Tool, version: number): number {
  const frozen = [...tombstones, ...versions.flatMap(({ published }) => published ?? [])];
  return frozen.find((entry) => entry.version === version)?.major ?? version;
}

function named(versions: number[]): string {
  return versions.map((one) => `v${one}`).join(", ");
}

function dropped(tool: Tool, left: number[], ref: string): Problem {
  return {
    ...moved(tool, left, ref),
    message: `In ${ref} a call to the bare name ${tool.name} means ${named(left)}. Here such a call is refused.`,
  };
}

function moved({ name, file, unversioned }: Tool, left: number[], ref: string): Problem {
  const [older, newer] = [named(left), named(unversioned)];
  return {
    code: "bare-name-moved",
    file,
    at: ["unversioned"],
    message: `In ${ref} a call to the bare name ${name} means ${older}. Here it means ${newer}, so such a call could be misread.`,
    remedy: `Keep ${older} in unversioned for as long as anyone may call it that way.`,
  };
}
