// Keeps results between runs of gen, each in a file that is named for all that it was made from.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { deserialize, serialize } from "node:v8";
import { filesUnder, listFolder } from "./files.js";
import { hashText } from "./hash.js";

/** Their releases can change the bytes that gen writes. */
const LIBRARIES = ["@eslint-community/regexpp", "handlebars", "prettier", "randexp"];

/** A key for a result that depends on `parts` and on toolpin's own code. */
export function cacheKey(parts: string[]): string {
  return hashText([toolpinFingerprint(), ...parts].join("\0"));
}

/** Values are stored as structured clones, which keep the `undefined` and `-0` that JSON loses. */
export class DiskCache<Value> {
  /** What the disk is known to hold, so that a watcher need not read it again. */
  #known = new Map<string, Value>();
  #added = new Map<string, Value>();

  constructor(private readonly name: string) {}

  read(root: string, key: string): Value | undefined {
    const known = this.#known.get(key);
    if (known !== undefined) return known;
    try {
      const value: Value = deserialize(readFileSync(join(this.#folder(root), key)));
      this.#known.set(key, value);
      return value;
    } catch {
      // It is missing or damaged.
      return undefined;
    }
  }

  add(key: string, value: Value): void {
    this.#added.set(key, value);
  }

  /** Leaves the cache holding what was added since the last save, and nothing else. */
  save(root: string): void {
    const entries = this.#added;
    const fresh = [...entries].filter(([key]) => !this.#known.has(key));
    this.#known = entries;
    this.#added = new Map();
    if (!existsSync(resolve(root, "node_modules"))) return;
    const folder = this.#folder(root);
    try {
      mkdirSync(folder, { recursive: true });
      for (const key of listFolder(root, folder)) if (!entries.has(key)) rmSync(join(folder, key));
      const staged = join(folder, `${process.pid}.tmp`);
      for (const [key, value] of fresh) {
        writeFileSync(staged, serialize(value));
        renameSync(staged, join(folder, key));
      }
    } catch {
      // node_modules may be read-only; gen is then only slower.
    }
  }

  /** Projects may share one node_modules. */
  #folder(root: string): string {
    return resolve(root, "node_modules/.cache/toolpin", hashText(root).slice(0, 8), this.name);
  }
}

let fingerprint: string | undefined;

/** By content, since a git install changes while its version number stays. */
function toolpinFingerprint(): string {
  if (fingerprint === undefined) {
    const require = createRequire(import.meta.url);
    const home = join(require.resolve("toolpin/package.json"), "..");
    const code = filesUnder(home, "dist")
      .filter((file) => file.endsWith(".js"))
      .map((file) => join(home, file));
    const manifests = LIBRARIES.map((name) => require.resolve(`${name}/package.json`));
    // Node decides which patterns are valid.
    const hash = createHash("sha256").update(process.version);
    for (const path of [...code, ...manifests]) hash.update(readFileSync(path));
    fingerprint = hash.digest("hex");
  }
  return fingerprint;
}
