// Picks a few recorded calls of each version, as unlike each other as can be, to keep as fixtures.
import type { LinkedVersion } from "../../../runtime/call/index.js";
import { isJsonObject, type Json } from "../../../runtime/core/json.js";
import {
  asWritten,
  type RecordedCall,
  type Verdict,
} from "../../../runtime/operations/replay/index.js";
import type { Project } from "../../project/model.js";
import { savedCallsPath, savedCallsText } from "../../project/saved-calls.js";
import { findTool, findVersion } from "../../project/steps.js";
import type { Files } from "../../support/files.js";
import type { Redactor } from "./redact.js";

/** For one version, those saved before included. A call that broke an adapter may go past it. */
const MOST_SAVED = 10;
const MOST_BROKEN = 3;
const MOST_SHAPES = 200;
const MOST_CHARACTERS = 8192;

export type Saved = { tool: string; schema_version: number; file: string; added: number };

/** The shortest call of one shape. */
type Candidate = { args: Json; size: number; traits: string[]; count: number; isBroken: boolean };

export class FixtureCandidates {
  readonly #byVersion = new Map<LinkedVersion, Map<string, Candidate>>();

  add({ accepted, outcome }: Verdict, call: RecordedCall): void {
    if (accepted === undefined) return;
    const shapes = this.#byVersion.get(accepted.from) ?? new Map<string, Candidate>();
    this.#byVersion.set(accepted.from, shapes);
    const args = asWritten(accepted, call);
    const size = JSON.stringify(args).length;
    const traits = traitsOf(args);
    const isBroken = outcome === "broken";
    const key = JSON.stringify([isBroken, traits]);
    const known = shapes.get(key);
    const isFull = shapes.size >= MOST_SHAPES * (isBroken ? 2 : 1);
    if (size > MOST_CHARACTERS || (known === undefined && isFull)) return;
    const shortest = known && known.size <= size ? known : { args, size, traits, isBroken };
    shapes.set(key, { ...shortest, count: (known?.count ?? 0) + 1 });
  }

  /** The files to write. Calls that were saved before all stay. */
  plan(project: Project, redactor: Redactor): { files: Files; saved: Saved[] } {
    // One call may repeat another's secret, in a field that is not marked.
    const found = [...this.#byVersion].flatMap(([linked, shapes]) =>
      [...shapes.values()].flatMap(({ args }) => redactor.secretsOf(linked, args)),
    );
    const secrets = [...new Set(found)];
    const files: Files = new Map();
    const saved: Saved[] = [];
    for (const [linked, shapes] of this.#byVersion) {
      const { tool, version } = linked;
      const { folder = "" } = findTool(project, tool) ?? {};
      const before = findVersion(project, { tool, version })?.savedCalls ?? [];
      const candidates = [...shapes.values()].flatMap((candidate): Candidate[] => {
        const args = redactor.redact(linked, candidate.args, secrets);
        return args === undefined ? [] : [{ ...candidate, args, traits: traitsOf(args) }];
      });
      const added = pick(candidates, before);
      if (added.length === 0) continue;
      const file = savedCallsPath(project.config, folder, version);
      files.set(file, savedCallsText(project.config, folder, version, [...before, ...added]));
      saved.push({ tool, schema_version: version, file, added: added.length });
    }
    return { files, saved };
  }
}

/** Calls that broke an adapter, then whichever shows the most that is new, then the commonest. */
function pick(candidates: Candidate[], before: Json[]): Json[] {
  const texts = new Set(before.map((args) => JSON.stringify(args)));
  const broken = candidates
    .filter(({ isBroken, args }) => isBroken && !texts.has(JSON.stringify(args)))
    .toSorted((a, b) => b.count - a.count);
  const hasSavedBroken = broken.length < candidates.filter(({ isBroken }) => isBroken).length;
  const picked = hasSavedBroken ? [] : broken.slice(0, MOST_BROKEN).map(({ args }) => args);
  while (before.length + picked.length < MOST_SAVED) {
    const kept = [...before, ...picked].map(traitsOf);
    const [shapes, seen] = [new Set(kept.map(String)), new Set(kept.flat())];
    const novelty = ({ traits }: Candidate): number =>
      traits.filter((one) => !seen.has(one)).length;
    const [best] = candidates
      .filter(({ traits }) => !shapes.has(String(traits)))
      .sort((a, b) => novelty(b) - novelty(a) || b.count - a.count);
    if (best === undefined) break;
    picked.push(best.args);
  }
  return picked;
}

/** A call's shape: the kind of value at each of its paths, sorted. */
function traitsOf(args: Json): string[] {
  const traits = new Set<string>();
  const visit = (value: Json, path: string): void => {
    traits.add(`${path} ${kindOf(value)}`);
    if (Array.isArray(value)) for (const item of value) visit(item, `${path}[]`);
    if (isJsonObject(value))
      for (const [key, field] of Object.entries(value)) visit(field, `${path}.${key}`);
  };
  visit(args, "");
  return [...traits].sort();
}

function kindOf(value: Json): string {
  if (Array.isArray(value)) return value.length === 0 ? "empty array" : "array";
  if (typeof value === "number") return Number.isInteger(value) ? "integer" : "fraction";
  return value === null || value === "" ? JSON.stringify(value) : typeof value;
}
