import { isRecord, own } from "../../core/json.js";
import type { Schema, SchemaObject } from "../../core/schema-types.js";
import { Interpreter, type Fault } from "../faults.js";
import { allowsTag, Union, type Branch } from "./union.js";

/** Enough to fill an error, and to tell a near branch from a far one. */
const MOST_FAULTS = 12;

/** The branch that a value fits, or else was meant for, and what is wrong with it there. */
type Verdict = { branch: Branch | undefined; faults: Fault[] };

/**
 * Finds which branch of a union a value fits or was meant for, and reports faults inside that branch.
 * It remembers its verdicts, which keeps recursive unions linear, so make a new one for each value.
 */
export class Matcher {
  #verdicts: Map<Union, Map<unknown, Verdict>> | undefined;
  #interpreter: Interpreter | undefined;

  constructor(
    private readonly root: SchemaObject,
    /** A valid value fits the only candidate of a union, which saves looking. */
    private readonly isValid = false,
  ) {}

  /** The first dozen faults, or fewer. */
  faults(schema: Schema, value: unknown): Fault[] {
    this.#interpreter ??= new Interpreter(this.root, (node, keyword, member, path) =>
      this.#verdict(Union.of(node, keyword, this.root), member).faults.map((fault) => ({
        ...fault,
        path: [...path, ...fault.path],
      })),
    );
    const faults: Fault[] = [];
    for (const fault of this.#interpreter.faults(schema, value, [])) {
      if (faults.push(fault) === MOST_FAULTS) break;
    }
    return faults;
  }

  branchOf(union: Union, value: unknown): Branch | undefined {
    if (this.isValid) {
      const candidates = union.candidates(value);
      if (candidates.length <= 1) return candidates[0];
    }
    return this.#verdict(union, value).branch;
  }

  #verdict(union: Union, value: unknown): Verdict {
    this.#verdicts ??= new Map();
    const known = this.#verdicts.get(union) ?? new Map<unknown, Verdict>();
    this.#verdicts.set(union, known);
    const verdict = known.get(value) ?? this.#decide(union, value);
    known.set(value, verdict);
    return verdict;
  }

  #decide(union: Union, value: unknown): Verdict {
    const tried = new Map<Branch, Fault[]>();
    const faultsIn = (branch: Branch): Fault[] => {
      const faults = tried.get(branch) ?? this.faults(branch.schema, value);
      tried.set(branch, faults);
      return faults;
    };
    const overlap = overlapWith(value);
    const candidates = union.candidates(value).sort((a, b) => overlap(b) - overlap(a));
    const branch = candidates.find((candidate) => faultsIn(candidate).length === 0);
    if (branch === undefined) return nearestBranch(union, value, faultsIn, overlap);
    const fitting =
      union.keyword === "oneOf" ? candidates.filter((one) => faultsIn(one).length === 0) : [];
    if (fitting.length < 2) return { branch, faults: [] };
    return {
      branch,
      faults: [omittedTag(union, fitting, value) ?? wholeFault(union, "oneOf", value)],
    };
  }
}

/** Counts how many of the fields of `value` a branch declares. */
function overlapWith(value: unknown): (branch: Branch) => number {
  const keys = isRecord(value) ? Object.keys(value) : [];
  const counts = new Map<Branch, number>();
  return (branch) => {
    const count = counts.get(branch) ?? keys.filter((key) => branch.names.has(key)).length;
    counts.set(branch, count);
    return count;
  };
}

/** Pydantic gives each branch's tag a default, so a call may omit the one field that tells them apart. */
function omittedTag(
  { discriminator }: Union,
  branches: Branch[],
  value: unknown,
): Fault | undefined {
  if (discriminator === undefined || !isRecord(value) || branches.length < 2) return undefined;
  if (own(value, discriminator) !== undefined) return undefined;
  return {
    path: [discriminator],
    keyword: "discriminator",
    schema: tagValues(branches, discriminator),
    value: undefined,
  };
}

function tagValues(branches: Branch[], name: string): SchemaObject {
  return { enum: [...new Set(branches.flatMap(({ tags }) => tags.get(name) ?? []))] };
}

/** The verdict on a value that fits no branch. */
function nearestBranch(
  union: Union,
  value: unknown,
  faultsIn: (branch: Branch) => Fault[],
  overlap: (branch: Branch) => number,
): Verdict {
  let branches = union.ofType(value);
  const { discriminator } = union;
  if (isRecord(value) && discriminator !== undefined) {
    const tag = own(value, discriminator);
    const tagged = branches.filter((branch) =>
      tag === undefined
        ? !branch.required.has(discriminator)
        : allowsTag(branch, discriminator, tag),
    );
    if (tagged.length === 0) {
      return { branch: undefined, faults: [tagFault(branches, discriminator, tag)] };
    }
    branches = tagged;
  }
  const nearer = (a: Branch, b: Branch): number =>
    overlap(b) - overlap(a) ||
    faultsIn(a).length - faultsIn(b).length ||
    (faultsIn(b)[0]?.path.length ?? 0) - (faultsIn(a)[0]?.path.length ?? 0);
  const [branch, next] = branches.sort(nearer);
  // For a scalar, or a value that resembles no branch more than another, the error lists them all.
  const isUnclear =
    branch === undefined ||
    typeof value !== "object" ||
    (next !== undefined && overlap(branch) === 0 && nearer(branch, next) === 0);
  const tag = omittedTag(union, branches, value);
  if (isUnclear) return { branch, faults: [tag ?? wholeFault(union, "anyOf", value)] };
  // Under `oneOf`, the mended value might fit several branches.
  return {
    branch,
    faults: tag && union.keyword === "oneOf" ? [tag, ...faultsIn(branch)] : faultsIn(branch),
  };
}

/** `"anyOf"` says that no branch fits, and `"oneOf"` that several do. */
function wholeFault(union: Union, keyword: "anyOf" | "oneOf", value: unknown): Fault {
  return {
    path: [],
    keyword,
    schema: { anyOf: union.branches.map(({ schema }) => schema) },
    value,
  };
}

function tagFault(branches: Branch[], name: string, value: unknown): Fault {
  const allowed = tagValues(branches, name);
  return value === undefined
    ? { path: [name], keyword: "required", schema: { properties: { [name]: allowed } }, value }
    : { path: [name], keyword: "enum", schema: allowed, value };
}
