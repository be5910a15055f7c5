// The question before a release: what would a draft make of real calls, were there no adapter?
import {
  acceptArguments,
  Failed,
  upgradeArguments,
  type Link,
  type LinkedVersion,
  type ValidCall,
} from "../../../runtime/call/index.js";
import type { JsonObject } from "../../../runtime/core/json.js";
import { formatPath, inEveryItem, type Path } from "../../../runtime/core/path.js";
import { asWritten, type RecordedCall } from "../../../runtime/operations/replay/index.js";
import { findUndeclared } from "../../../runtime/schema/view/index.js";
import type { Project } from "../../project/model.js";
import { findVersion } from "../../project/steps.js";
import type { SecretPlaces } from "./secret-places.js";
import { BoundedCounts } from "./tally.js";

export type DraftReport = {
  tool: string;
  schema_version: number;
  /** Valid calls that reached the step into the draft. */
  calls: number;
  refused: number;
  refused_share: number;
  /** Calls that it would take, though they hold a field that it no longer declares. */
  ignored: number;
  fields: { path: string; calls: number }[];
};

type Trial = { calls: number; refused: number; ignored: number; fields: BoundedCounts };

export class DraftTrials {
  readonly #trials = new Map<LinkedVersion, Trial>();
  readonly #drafts = new Map<LinkedVersion, LinkedVersion[]>();

  constructor(
    private readonly project: Project,
    private readonly secrets: SecretPlaces,
  ) {}

  /** Tries the call on each draft above it, in the form that the version before that draft takes. */
  add(accepted: ValidCall, call: RecordedCall): void {
    let validCall: ValidCall | Failed = accepted;
    for (const before of this.#beforeDrafts(accepted.from)) {
      validCall = upgradeArguments(validCall, before);
      if (validCall instanceof Failed || validCall.at !== before || before.next === undefined)
        return;
      this.#try(before.next, asWritten(validCall, call));
    }
  }

  report(): DraftReport[] {
    return [...this.#trials].map(([{ tool, version }, { calls, refused, ignored, fields }]) => ({
      tool,
      schema_version: version,
      calls,
      refused,
      refused_share: refused / calls,
      ignored,
      fields: fields.ranked().map(([path, count]) => ({ path, calls: count })),
    }));
  }

  #try({ from, to }: Link, args: JsonObject): void {
    const trial = this.#trials.get(to) ?? {
      calls: 0,
      refused: 0,
      ignored: 0,
      fields: new BoundedCounts(),
    };
    this.#trials.set(to, trial);
    const unknown = new Set(this.#undeclaredIn(from, args));
    const lost = this.#undeclaredIn(to, args).filter((field) => !unknown.has(field));
    const verdict = acceptArguments(to, args);
    const faults =
      verdict instanceof Failed ? verdict.paths.map((path) => this.#fieldOf(to, path)) : [];
    trial.calls += 1;
    if (verdict instanceof Failed) trial.refused += 1;
    else if (lost.length > 0) trial.ignored += 1;
    for (const field of new Set([...faults, ...lost])) trial.fields.add(field);
  }

  #beforeDrafts(start: LinkedVersion): LinkedVersion[] {
    let versions = this.#drafts.get(start);
    if (versions === undefined) {
      const next = start.next?.to;
      const isDraft = next && findVersion(this.project, next)?.published === undefined;
      versions = [...(isDraft ? [start] : []), ...(next ? this.#beforeDrafts(next) : [])];
      this.#drafts.set(start, versions);
    }
    return versions;
  }

  #undeclaredIn(version: LinkedVersion, args: JsonObject): string[] {
    const { prepared, contract } = version;
    const found = prepared.isOpen ? findUndeclared(prepared.shape, args) : undefined;
    const aliases = new Set(contract.aliases?.map(({ from }) => from));
    const fields = (found ?? []).map(({ path }) => this.#fieldOf(version, path));
    return fields.filter((field) => !aliases.has(field));
  }

  #fieldOf(version: LinkedVersion, path: Path): string {
    const shown = this.secrets.firstOn(version, path) ?? path;
    return formatPath(inEveryItem(shown));
  }
}
