import type { VersionId } from "../core/catalog.js";

/**
 * Whether the run with this key is among `share` percent. Each version puts each key at a fixed point
 * from 0 to 100, so a larger share only adds keys. Processes of different releases must agree on
 * that point: never change the hash, which is FNV-1a followed by MurmurHash3's finaliser.
 */
export function isInShare({ tool, version }: VersionId, key: string, share: number): boolean {
  const text = `${tool}@${version}:${key}`;
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32) * 100 < share;
}
