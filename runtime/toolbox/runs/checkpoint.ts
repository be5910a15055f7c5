// The stored forms of a bundle and of a run.
import {
  FORMATS,
  SCHEMES,
  TAG_KEYS,
  type Format,
  type Scheme,
  type Tag,
} from "../../core/catalog.js";
import { canonicalJson, isRecord } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import type { Arm } from "../../store/records.js";

export const CHECKPOINT_FORMAT = 2;

/** All that decides a bundle's bytes and how its calls are read. The bundle's id is its hash. */
export type Manifest<F extends Format = Format> = {
  format: number;
  renderer: number;
  tool_format: F;
  scheme: Scheme;
  strict: boolean;
  pins: Record<string, number>;
  /** The hash of each pinned contract. */
  hashes: Record<string, string>;
  /** Under `major` alone, where a later deploy could name the same version otherwise. */
  names?: Record<string, string>;
  /** Under `stable` alone, for the tools that are listed with one. A contract's hash does not cover it. */
  tags?: Record<string, Tag>;
  /** The pinned tools that are not listed, since no version could serve them. From format 2 on. */
  withdrawn?: string[];
  /**
   * The tools whose pins crossed a break while the run's messages did not, so that a call which does
   * not state its version may be an older one. From format 2 on.
   */
  version_required?: string[];
  /**
   * By tool and number, the hashes of the earlier versions that differ from the pin in wording alone.
   * A prune shortens it, so the bundle's id leaves it out. From format 2 on.
   */
  reworded_from?: Record<string, Record<string, string>>;
};

/** Store it whole, as JSON, and give it back to `migrate` or `resume` unchanged. */
export type Checkpoint<F extends Format = Format> = Manifest<F> & {
  bundle_id: string;
  run_id: string;
  agent?: string;
  checksum: string;
  /** The rollouts whose shares chose its pins, so that the run is counted there wherever it resumes. */
  arms?: Arm[];
};

type RunIdentity = Pick<Checkpoint, "bundle_id" | "run_id" | "agent">;

export function isBundleId(text: string): boolean {
  return /^[0-9a-f]{16}$/.test(text);
}

export async function bundleIdOf(manifest: Manifest): Promise<string> {
  const bytes = new TextEncoder().encode(canonicalJson({ ...manifest, reworded_from: undefined }));
  const digest = new DataView(await crypto.subtle.digest("SHA-256", bytes));
  return digest.getBigUint64(0).toString(16).padStart(16, "0");
}

/**
 * The bundle id covers the manifest and this covers the rest. It is FNV-1a, because `checkpoint()`
 * cannot wait for Web Crypto. It finds damage; it is not a signature.
 */
function checksumOf({ bundle_id, run_id, agent }: RunIdentity, manifest: Manifest): string {
  const rest = manifest.reworded_from === undefined ? "" : canonicalJson(manifest.reworded_from);
  const bytes = new TextEncoder().encode(JSON.stringify([bundle_id, run_id, agent]) + rest);
  const hash = bytes.reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

export function writeCheckpoint<F extends Format>(
  manifest: Manifest<F>,
  { bundle_id, run_id, agent }: RunIdentity,
): Checkpoint<F> {
  const identity = { bundle_id, run_id, ...(agent !== undefined && { agent }) };
  return { ...structuredClone(manifest), ...identity, checksum: checksumOf(identity, manifest) };
}

export async function readCheckpoint(
  value: unknown,
): Promise<RunIdentity & { manifest: Manifest }> {
  const saved = inKnownFormat(value);
  const identity = {
    bundle_id: field(saved, "bundle_id", isText),
    run_id: field(saved, "run_id", isText),
    agent: saved.agent === undefined ? undefined : field(saved, "agent", isText),
  };
  const manifest = await readManifest(saved, identity.bundle_id);
  if (saved.checksum !== checksumOf(identity, manifest))
    throw damaged("it does not match its checksum");
  return { ...identity, manifest };
}

export async function readManifest(value: unknown, bundleId: string): Promise<Manifest> {
  const saved = inKnownFormat(value);
  const manifest: Manifest = {
    format: field(saved, "format", isWhole),
    renderer: field(saved, "renderer", isWhole),
    tool_format: field(saved, "tool_format", oneOf(FORMATS)),
    scheme: field(saved, "scheme", oneOf(SCHEMES)),
    strict: field(saved, "strict", oneOf([true, false])),
    pins: { ...field(saved, "pins", recordOf(isWhole)) },
    hashes: { ...field(saved, "hashes", recordOf(isText)) },
    ...(saved.names !== undefined && { names: { ...field(saved, "names", recordOf(isText)) } }),
    ...(saved.tags !== undefined && {
      tags: structuredClone(field(saved, "tags", recordOf(isTag))),
    }),
    ...(saved.withdrawn !== undefined && { withdrawn: [...field(saved, "withdrawn", isTexts)] }),
    ...(saved.version_required !== undefined && {
      version_required: [...field(saved, "version_required", isTexts)],
    }),
    ...(saved.reworded_from !== undefined && {
      reworded_from: structuredClone(field(saved, "reworded_from", recordOf(recordOf(isText)))),
    }),
  };
  if ((await bundleIdOf(manifest)) !== bundleId) throw damaged("it does not match its bundle id");
  return manifest;
}

function inKnownFormat(value: unknown): Record<string, unknown> {
  if (!isRecord(value)) throw damaged("it is not an object");
  const format = field(value, "format", isWhole);
  if (format <= CHECKPOINT_FORMAT) return value;
  throw new ToolpinError(
    "invalid_checkpoint",
    `The checkpoint has format ${format}, and this toolpin reads formats up to ${CHECKPOINT_FORMAT}. Upgrade toolpin, or start a new run.`,
  );
}

type Guard<T> = (value: unknown) => value is T;

function field<T>(saved: Record<string, unknown>, key: string, fits: Guard<T>): T {
  const value = saved[key];
  if (fits(value)) return value;
  throw damaged(`"${key}" is ${value === undefined ? "missing" : "not valid"}`);
}

function isText(value: unknown): value is string {
  return typeof value === "string";
}

function isTexts(value: unknown): value is string[] {
  return Array.isArray(value) && value.every(isText);
}

function isWhole(value: unknown): value is number {
  return typeof value === "number" && Number.isInteger(value) && value > 0;
}

function isTag(value: unknown): value is Tag {
  return isRecord(value) && oneOf(TAG_KEYS)(value.key) && isWhole(value.value);
}

function oneOf<T>(members: readonly T[]): Guard<T> {
  return (value): value is T => members.some((member) => member === value);
}

function recordOf<T>(fits: Guard<T>): Guard<Record<string, T>> {
  return (value): value is Record<string, T> => isRecord(value) && Object.values(value).every(fits);
}

function damaged(reason: string): ToolpinError {
  return new ToolpinError(
    "invalid_checkpoint",
    `The checkpoint is damaged: ${reason}. Pass what run.checkpoint() returned, unchanged, or start a new run.`,
  );
}
