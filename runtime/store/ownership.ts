// A store belongs to the first project that claims it. Any other is kept out, since tools of the
// same name would share their counts, leases and kills.
import type { ProjectIdentity } from "../core/catalog.js";
import { own } from "../core/json.js";
import { quote } from "../core/text.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { deployEntry, OWNER_ID, readOwner, type OwnerRecord } from "./records.js";
import { timeAt, type Entry, type Store } from "./store.js";

/** The part of a project that tells it from others. A catalog is one. */
export type Claimant = {
  project?: ProjectIdentity | undefined;
  tools: { name: string; versions: { version: number; compiled?: { hash: string } }[] }[];
};

/** By name, the hash of each tool's v1, or "" while that is its only version and may be edited. */
function fingerprints({ tools }: Claimant): Record<string, string> {
  return Object.fromEntries(
    tools.map(({ name, versions: [first, second] }) => [
      name,
      (second && first?.version === 1 && first.compiled?.hash) || "",
    ]),
  );
}

/** Projects made from one template may keep its package name, but they grow different tools. */
function sharesATool(owner: OwnerRecord, claimant: Claimant): boolean {
  return Object.entries(fingerprints(claimant)).some(([name, mine]) => {
    const theirs = own(owner.fingerprints, name);
    return theirs !== undefined && (theirs === mine || theirs === "" || mine === "");
  });
}

function conflictWith(owner: OwnerRecord, claimant: Claimant): string | undefined {
  const { project } = claimant;
  if (project === undefined) return undefined;
  const isSameName = project.name === owner.name;
  if (isSameName && (project.stated || sharesATool(owner, claimant))) return undefined;
  const theirs = owner.name === "" ? "a project with no name" : `the project ${quote(owner.name)}`;
  const mine = project.name === "" ? "has no name in package.json" : `is ${quote(project.name)}`;
  const whose = isSameName
    ? `another project ${owner.name === "" ? "with no name" : `named ${quote(owner.name)}`}, which has none of this one's tools`
    : `${theirs}, and this one ${mine}`;
  const change = isSameName ? "replacing every tool" : "renaming the package";
  return `The store belongs to ${whose}. Give each project its own SQLite file, or its own ?prefix=<name> in the Redis URL. If they are one project, as after ${change}, put "project": ${JSON.stringify(owner.name)} in toolpin.config.json and run gen. If the other project took the store by mistake, stop its processes and then empty the store: this project's running processes put their rows back.`;
}

async function ownerOf(store: Store): Promise<OwnerRecord | undefined> {
  const text = await store.readEntry("deploy", OWNER_ID);
  return text === undefined ? undefined : readOwner(text);
}

/** Why the store is not this project's, if it is not. One that nobody has claimed is. */
export async function findConflict(store: Store, claimant: Claimant): Promise<string | undefined> {
  const owner = await ownerOf(store);
  return owner && conflictWith(owner, claimant);
}

export async function requireOwnStore(store: Store, claimant: Claimant): Promise<void> {
  const conflict = await findConflict(store, claimant);
  if (conflict !== undefined) throw new ToolpinError("store_unavailable", conflict);
}

/** Processes write this again from time to time, so that it follows the project's tools. */
export function ownerEntries(claimant: Claimant, now: number): Entry[] {
  const { project, tools } = claimant;
  if (project === undefined || tools.length === 0) return [];
  return [deployEntry(OWNER_ID, { name: project.name, fingerprints: fingerprints(claimant) }, now)];
}

/** One process's or one command's claim on a store. */
export class Claim {
  /** Whether the last check passed. */
  isConfirmed = false;
  private hasBeenRefused = false;
  private hasBeenConfirmed = false;

  constructor(
    private readonly store: Store,
    private readonly claimant: Claimant,
  ) {}

  /** Claims the store if nobody has, and rejects if it is another project's. */
  async confirm(): Promise<void> {
    const { store, claimant } = this;
    if (claimant.project === undefined) return;
    this.isConfirmed = false;
    const owner = (await ownerOf(store)) ?? (await this.take());
    const conflict = owner && conflictWith(owner, claimant);
    this.isConfirmed = conflict === undefined;
    this.hasBeenConfirmed ||= this.isConfirmed;
    this.hasBeenRefused ||= !this.isConfirmed;
    if (conflict !== undefined) throw new ToolpinError("store_unavailable", conflict);
  }

  private async take(): Promise<OwnerRecord | undefined> {
    // Otherwise a stray process that keeps trying would take over a store that was emptied.
    // One that has used the store may take it back, since a restart would lose the kills it holds.
    if (this.hasBeenRefused && !this.hasBeenConfirmed) {
      const message =
        "The store belonged to another project. Restart this process to take it over.";
      throw new ToolpinError("store_unavailable", message);
    }
    const now = await timeAt(this.store);
    // A store applies each batch once, so of two projects that send this one only the first wins.
    await this.store.write({
      writer: OWNER_ID,
      sequence: 1,
      from: now,
      through: now,
      sweepAt: Math.min(now, Date.now()),
      counts: [],
      marks: [],
      entries: ownerEntries(this.claimant, now),
    });
    return ownerOf(this.store);
  }
}
