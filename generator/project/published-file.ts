// Reads and writes definitions/<tool>/published/v1.json: a frozen version, or its tombstone.
// docs/publishing.md describes its shape.
import {
  TAG_KEYS,
  type Contract,
  type TagKey,
  type UntaggedCalls,
  type VersionId,
} from "../../runtime/core/catalog.js";
import type { Change, Impact } from "../../runtime/core/changes.js";
import { compareText, own, type Json, type JsonObject } from "../../runtime/core/json.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Outcome } from "../../runtime/operations/fixtures/index.js";
import { listFolder, type Files } from "../support/files.js";
import { parseJson, readJson } from "../support/json-file.js";
import { contractHash, hashText } from "../support/hash.js";
import { compactJson } from "../support/json-layout.js";
import { collecting, inputError, ProblemsError, type Problem } from "../support/problem.js";
import type { Config, Project, Tool } from "./model.js";
import { definitionPath } from "./names.js";
import { assertStored, storedText, type StoredKind } from "./stored-file.js";

const PUBLISHED_FORMAT = 2;

const text: SchemaObject = { type: "string" };
const count: SchemaObject = { type: "integer", minimum: 1 };
const schema: SchemaObject = { type: "object" };

function object(
  required: Record<string, SchemaObject>,
  optional: Record<string, SchemaObject> = {},
): SchemaObject {
  return {
    type: "object",
    properties: { ...required, ...optional },
    required: Object.keys(required),
  };
}

function list(items: SchemaObject): SchemaObject {
  return { type: "array", items };
}

const versionId = object({ tool: text, version: count });
const fixtures = list(object({ name: text, value: {} }));
const outcomes: SchemaObject = {
  type: "object",
  additionalProperties: { oneOf: [object({ value: {} }), object({ refused: { const: true } })] },
};

const label: SchemaObject = { enum: ["additive", "behavioural", "breaking"] };
const changes = list(object({ kind: text, side: text }));
const stepShape = object(
  {},
  {
    changes,
    shared_changes: count,
    impact: label,
    untagged: { enum: ["older", "refused"] },
    adapter: { const: "custom" },
    splits_into: list(versionId),
    ids: { type: "object", additionalProperties: text },
  },
);
const namingShape = object(
  { tag_key: { enum: [...TAG_KEYS] } },
  { unversioned: list(count), untagged_majors: list(count) },
);

const PUBLISHED_SHAPE: SchemaObject = {
  ...object({
    format: { enum: [1, PUBLISHED_FORMAT] },
    tool: text,
    version: count,
    major: count,
    hash: text,
    checksum: text,
  }),
  anyOf: [object({ naming: namingShape }), object({ format: { const: 1 } })],
  if: {
    anyOf: [
      { required: ["replaced_by"] },
      { required: ["removed"], not: { required: ["contract"] } },
    ],
  },
  // oxlint-disable-next-line unicorn/no-thenable -- the JSON Schema keyword
  then: object(
    {},
    { replaced_by: versionId, removed: text, step: stepShape, splits_into: list(versionId) },
  ),
  else: object(
    {
      contract: object(
        { input: schema },
        {
          description: text,
          output: schema,
          aliases: list(object({ from: text, to: text })),
          examples: list(schema),
        },
      ),
      fixtures: object({ calls: fixtures, results: fixtures }, { deferred: { const: true } }),
      records: list(
        object(
          { from: versionId, to: versionId, calls: outcomes, results: outcomes },
          {
            unchanged: { const: true },
            samples: object({}, { calls: fixtures, results: fixtures }),
            branch_samples: { type: "object", additionalProperties: fixtures },
          },
        ),
      ),
    },
    {
      impact: label,
      step: stepShape,
      spent: list(schema),
      replacement: object(
        { tool: text, version: count },
        { changes, adapter: { const: "custom" }, splits_into: list(versionId) },
      ),
      removed: text,
      source: schema,
    },
  ),
};

export type Fixture = { name: string; value: Json };
export type Fixtures = {
  calls: Fixture[];
  results: Fixture[];
  /** No samples are among them. The record of a step that changes values keeps those that it ran. */
  deferred?: true;
};

/** What one step made of `from`'s calls and of `to`'s results, by fixture name. */
export type StepRecord = {
  from: VersionId;
  to: VersionId;
  calls: Record<string, Outcome>;
  results: Record<string, Outcome>;
  /** Every fixture comes out as it went in, so none is listed. */
  unchanged?: true;
  /** The samples of an end whose fixtures are `deferred`. */
  samples?: Partial<Pick<Fixtures, "calls" | "results">>;
  /** The same for the results of the tools that a split leads to, by tool. */
  branch_samples?: Record<string, Fixture[]>;
};

/** What tool.ts declared of the step into a version. */
export type DeclaredStep = {
  changes?: Change[];
  /** How many of `changes`, at its end, came from shared schemas. */
  shared_changes?: number;
  impact?: Impact;
  untagged?: UntaggedCalls;
  adapter?: "custom";
  splits_into?: VersionId[];
  ids?: StepIds;
};

/** A short definition's `ids`. */
export type StepIds = { impact?: string; untagged?: string; adapter?: string; splitsInto?: string };

/** One thing that is said of a step: a change, or a key with its value. */
export type Line = Change | { key: keyof StepIds; value: Json; id?: string };

/** How a call to the tool says which version it is in. */
export type Naming = {
  tag_key: TagKey;
  unversioned?: number[];
  /** Only under the `stable` scheme: no other gives the bare name a meaning by default. */
  untagged_majors?: number[];
};

/** The tool's `replacedBy`. */
export type Replacement = VersionId & Pick<DeclaredStep, "changes" | "adapter" | "splits_into">;

/** What a version keeps even as a tombstone. Exactly the files of format 2 have `naming`. */
type Identity = VersionId & { major: number; hash: string; naming?: Naming; step?: DeclaredStep };

export type PublishedVersion = Identity & {
  /** The label of the step into this version. A first version has none. */
  impact?: Impact;
  /** The lines that stood in the source while this version was the newest, and were not for its step. */
  spent?: Line[];
  replacement?: Replacement;
  removed?: string;
  /** What tells an upgrade of the schema library from an edit. */
  source?: JsonObject;
  contract: Contract;
  fixtures: Fixtures;
  /** Of the step into this version, and of the one from it into a replacement. */
  records: StepRecord[];
};

/** It has `replacedBy`, or else the text of a removed tool that is pruned whole. */
export type PublishedTombstone = Identity & {
  replacedBy?: VersionId;
  removed?: string;
  /** Where else the step out of this version sent calls. */
  splits_into?: VersionId[];
};

export type PublishedEntry = PublishedVersion | PublishedTombstone;

type StoredTombstone = Identity & { replaced_by?: VersionId; removed?: string };
type Stored = (PublishedVersion | StoredTombstone) & { format: number; checksum: string };

const RESTORE = "Restore the file from version control.";
/** In place of the usual ones, since mending such a file by hand would fail its checksum. */
const REMEDIES = {
  "invalid-json": RESTORE,
  "merge-conflict":
    "If both branches published it, run toolpin rebase with the other branch's name, to renumber yours.",
};
const KIND: StoredKind = {
  format: PUBLISHED_FORMAT,
  shape: PUBLISHED_SHAPE,
  code: "published-corrupt",
  remedy: RESTORE,
};

export function isTombstone(entry: PublishedEntry): entry is PublishedTombstone {
  return !("contract" in entry);
}

export function publishedPath(config: Config, folder: string, version: number): string {
  return definitionPath(config, { folder }, "published", `v${version}.json`);
}

/** Dot files, merge backups and the like may sit in published/; any other JSON file is history. */
export function isPublishedName(name: string): boolean {
  return /^[^.].*\.json$/i.test(name);
}

/** Everything in a tool's published/ folder, oldest first. A file with a problem is left out. */
export function readPublished(
  config: Config,
  folder: string,
  overlay: Files = new Map(),
): { versions: PublishedVersion[]; tombstones: PublishedTombstone[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const directory = definitionPath(config, { folder }, "published");
  const stored = listFolder(config.root, directory).filter(isPublishedName);
  const planned = [...overlay.keys()].filter((file) => file.startsWith(`${directory}/`));
  const read = (file: string): Json => {
    const text = overlay.get(file);
    return text === undefined ? readJson(config.root, file) : parseJson(text, file);
  };
  const entries = [...new Set([...stored.map((name) => `${directory}/${name}`), ...planned])]
    .flatMap((file) => collecting(problems, () => parsePublished(read(file), file)) ?? [])
    .toSorted((a, b) => a.version - b.version);
  return {
    versions: entries.filter((entry): entry is PublishedVersion => !isTombstone(entry)),
    tombstones: entries.filter(isTombstone),
    problems: problems.map((problem) => ({
      ...problem,
      remedy: own(REMEDIES, problem.code) ?? problem.remedy,
    })),
  };
}

/** Throws a `ProblemsError` unless `value` is what `publishedText` would write at `file`. */
export function parsePublished(value: Json, file: string): PublishedEntry {
  assertStored<Stored>(value, file, KIND);
  const stored: Stored = value;
  const entry = fromStored(stored);
  const name = `v${entry.version}.json`;
  if (!file.endsWith(`/${name}`)) {
    throw inputError({
      code: "published-misnamed",
      file,
      at: ["version"],
      message: `The file holds ${entry.tool}@${entry.version}, which belongs in ${name}.`,
      remedy: `Rename it back, or delete it if it is a copy. To renumber a version that has not shipped, delete its file, renumber it in tool.ts and run toolpin publish.`,
    });
  }
  const contractEdited = !isTombstone(entry) && contractHash(entry.contract) !== entry.hash;
  if (contractEdited || checksumOf(entry) !== stored.checksum) {
    throw new ProblemsError([
      {
        code: "published-file-edited",
        file,
        at: [contractEdited ? "contract" : "checksum"],
        message: `${entry.tool}@${entry.version} is published, but this file was edited afterwards: ${contractEdited ? "its contract no longer matches its hash" : "it no longer matches its checksum"}.`,
        remedy: `${RESTORE} To change the tool, edit its tool.ts.`,
      },
    ]);
  }
  return entry;
}

/** The text of its file. A tombstone takes the place of its version's. */
export function publishedText(entry: PublishedEntry): string {
  const print = entry.naming === undefined ? storedText : compactJson;
  return print({
    format: entry.naming === undefined ? 1 : PUBLISHED_FORMAT,
    ...frozenPart(entry),
    checksum: checksumOf(entry),
    records: isTombstone(entry) ? undefined : entry.records,
  });
}

/** Format 2 may gain optional keys. One that this release does not know is kept. */
function fromStored({ format, checksum: _checksum, ...stored }: Stored): PublishedEntry {
  const { tool, version, major, hash } = stored;
  if (!("contract" in stored)) {
    const { replaced_by: replacedBy, ...rest } = stored;
    return { ...(format > 1 && rest), tool, version, major, hash, replacedBy };
  }
  if (format > 1) return stored;
  const { impact, contract, fixtures, records } = stored;
  return { tool, version, ...(impact && { impact }), major, hash, contract, fixtures, records };
}

/** In the order of the file. */
function frozenPart(entry: PublishedEntry): object {
  if (isTombstone(entry)) {
    const { tool, version, major, hash, naming, replacedBy, ...rest } = entry;
    const successor = replacedBy && { tool: replacedBy.tool, version: replacedBy.version };
    return { tool, version, major, hash, naming, ...rest, replaced_by: successor };
  }
  const { contract, fixtures, records: _records, ...head } = entry;
  const { tool, version, impact, major, hash, naming, step, replacement, ...rest } = head;
  const declared = { naming, step, replacement, ...rest };
  return { tool, version, impact, major, hash, ...declared, contract, fixtures };
}

/**
 * Covers what `hash` does not, the order of keywords included. Records are left out, so that two
 * branches' updates merge; running the fixtures checks them. Format 2 sorts the top-level keys, so
 * that the place of a later release's key does not count.
 */
function checksumOf(entry: PublishedEntry): string {
  const fields = Object.entries(frozenPart(entry));
  if (entry.naming !== undefined) fields.sort(([a], [b]) => compareText(a, b));
  return hashText(JSON.stringify(Object.fromEntries(fields)));
}

/** Only its name says whether a frozen fixture was an example or a saved call. */
export function exampleName(position: number): string {
  return `example #${position}`;
}

export function savedName(position: number): string {
  return `saved #${position}`;
}

export function isSaved({ name }: Fixture): boolean {
  return /^saved #\d+( \(\d+\))?$/.test(name);
}

/**
 * Versions are published in order, so one with no file before one that has a file was deleted.
 * Publishing it again could give its number other content.
 */
export function findHoles(
  { config }: Project,
  { name, folder, versions, tombstones }: Tool,
): Problem[] {
  return versions.flatMap(({ number, published }, index): Problem[] => {
    const previous = number - 1;
    const followedOne = index > 0 || published?.impact !== undefined;
    const isKept =
      versions[index - 1]?.published || tombstones.some(({ version }) => version === previous);
    if (published === undefined || !followedOne || isKept) return [];
    return [
      {
        code: "published-missing",
        file: publishedPath(config, folder, previous),
        message: `${name}@${previous} was published before v${number}, but its file is gone.`,
        remedy: "Restore the file from version control. To remove a version, use toolpin prune.",
      },
    ];
  });
}
