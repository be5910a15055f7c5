// Naming what a tool's versions repeat, so that a long history shows only what changed.
import { pascalCase } from "../../project/names.js";
import { unusedName } from "../../support/code.js";
import { partsIn, print, type Code, type Part } from "./print.js";

/** Up to this length, a name saves the reader nothing. */
const SHORT = 40;

/** Below this length, two different fields are alike by chance, and must not be tied together. */
const DISTINCTIVE = 200;

const RESERVED = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval
  export exports extends false finally for function globalThis if implements import in instanceof
  interface let module new null package private protected public require return static super switch
  this throw true try typeof undefined var void while with yield`.split(/\s+/),
);

export type VersionCode = { number: number; code: Code };

/** What the file already holds. */
type Scope = {
  taken: Iterable<string>;
  /** Its constants' names, by their `Part` text. */
  constants: Map<string, string[]>;
  /** What it calls TypeBox's `Type`. */
  typebox: string;
};

export type PrintedVersions = {
  /** Each comes after those that it uses. */
  constants: { name: string; code: string }[];
  versions: { number: number; code: string }[];
};

type Use = { part: Part; since: number; count: number };

/** Prints the `added` versions. What they repeat of `earlier` ones is named too, for the next import. */
export function printVersions(
  earlier: VersionCode[],
  added: VersionCode[],
  scope: Scope,
): PrintedVersions {
  const uses = countUses([...earlier, ...added]);
  const nameFor = namer([...uses.values()], scope.taken);
  const names = new Map<string, string>();
  const constants: PrintedVersions["constants"] = [];

  const printCode = (code: Code): string => print(withTypeName(code, scope.typebox), printPart);

  function printPart(part: Part): string {
    const key = identity(part);
    const known = names.get(key) ?? existingName(part, scope);
    if (known !== undefined) return known;
    const use = uses.get(key);
    const code = printCode(part.code);
    if (use === undefined || !deservesName(use)) return code;
    const name = nameFor(use);
    names.set(key, name);
    constants.push({ name, code });
    return name;
  }

  const versions = added.map(({ number, code }) => ({ number, code: printCode(code) }));
  return { constants, versions };
}

function withTypeName(code: Code, name: string): Code {
  return code.map((piece) => {
    if (typeof piece === "string") return piece.replace(/^Type(?=\.)/, () => name);
    return "code" in piece ? piece : { ...piece, value: withTypeName(piece.value, name) };
  });
}

function identity({ text, path }: Part): string {
  return text.length >= DISTINCTIVE ? text : `${path.at(-1)}\n${text}`;
}

/** The inside of a repeated part counts once, since that part is written once. */
function countUses(versions: VersionCode[]): Map<string, Use> {
  const uses = new Map<string, Use>();
  const visit = (code: Code, since: number): void => {
    for (const part of partsIn(code)) {
      const use = uses.get(identity(part)) ?? { part, since, count: 0 };
      uses.set(identity(part), use);
      use.count += 1;
      if (use.count === 1) visit(part.code, since);
    }
  };
  for (const { number, code } of versions) visit(code, number);
  return uses;
}

function deservesName({ part, count }: Use): boolean {
  return part.alwaysNamed === true || (count > 1 && part.text.length > SHORT);
}

function existingName(part: Part, { constants }: Scope): string | undefined {
  const names = constants.get(part.text) ?? [];
  const stem = pascalCase(part.path.at(-1) ?? "").toLowerCase();
  const related = names.find((name) => pascalCase(name).toLowerCase().includes(stem));
  return related ?? (part.text.length >= DISTINCTIVE ? names[0] : undefined);
}

/**
 * `owner` for a field that never changed, `ownerV3` for the form that it has had since version 3,
 * and `filterOwner` where another field has the same name.
 */
function namer(uses: Use[], inUse: Iterable<string>): (use: Use) => string {
  const unavailable = new Set([...RESERVED, ...inUse]);
  const taken = new Set(unavailable);
  const place = ({ part }: Use): string => JSON.stringify(part.path);
  const firstSeen = new Map<string, Set<number>>();
  const places = new Map<string | undefined, Set<string>>();
  for (const use of uses) {
    firstSeen.set(place(use), (firstSeen.get(place(use)) ?? new Set<number>()).add(use.since));
    const word = use.part.path.at(-1);
    if (deservesName(use))
      places.set(word, (places.get(word) ?? new Set<string>()).add(place(use)));
  }
  return (use) => {
    const { path } = use.part;
    const shared = (places.get(path.at(-1))?.size ?? 0) > 1;
    const words = path
      .slice(shared ? -2 : -1)
      .filter((word, index, all) => word !== "input" || index === all.length - 1);
    const stem = identifier(words.join(" "));
    const changed = (firstSeen.get(place(use))?.size ?? 0) > 1;
    let base = changed ? `${stem}V${use.since}` : stem;
    if (!changed && unavailable.has(base)) base = `${stem}Schema`;
    const separator = /\d$/.test(base) ? "_" : "";
    const name = unusedName(base, taken, separator);
    taken.add(name);
    return name;
  };
}

function identifier(words: string): string {
  const pascal = pascalCase(words.normalize("NFKD").replace(/\p{M}/gu, "")).slice(0, 60);
  if (!/^[A-Z]/.test(pascal)) return `field${pascal}`;
  return pascal.replace(/^[A-Z]+?(?=[A-Z][a-z]|[^A-Z]|$)/, (initials) => initials.toLowerCase());
}
