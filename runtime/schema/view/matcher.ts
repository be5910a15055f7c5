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
    const candidates = union
      .candidates(value)
      .sort((a, b) => overlap(b, value) - overlap(a, value));
    const branch = candidates.find((candidate) => faultsIn(candidate).length === 0);
    if (branch === undefined) return nearestBranch(union, value, faultsIn);
    const isAmbiguous =
      union.keyword === "oneOf" &&
      candidates.some((other) => other !== branch && faultsIn(other).length === 0);
    return { branch, faults: isAmbiguous ? [wholeFault(union, "oneOf", value)] : [] };
  }
}

/** How many of a value's fields the branch declares. */
function overlap({ names }: Branch, value: unknown): number {
  return isRecord(value) ? Object.keys(value).filter((name) => names.has(name)).length : 0;
}

/** The verdict on a value that fits no branch. */
function nearestBranch(
  union: Union,
  value: unknown,
  faultsIn: (branch: Branch) => Fault[],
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
    overlap(b, value) - overlap(a, value) ||
    faultsIn(a).length - faultsIn(b).length ||
    (faultsIn(b)[0]?.path.length ?? 0) - (faultsIn(a)[0]?.path.length ?? 0);
  const [branch, next] = branches.sort(nearer);
  // For a scalar, or a value that resembles no branch more than another, the error lists them all.
  const isUnclear =
    branch === undefined ||
    typeof value !== "object" ||
    (next !== undefined && overlap(branch, value) === 0 && nearer(branch, next) === 0);
  return { branch, faults: isUnclear ? [wholeFault(union, "anyOf", value)] : faultsIn(branch) };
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
  const allowed = { enum: [...new Set(branches.flatMap(({ tags }) => tags.get(name) ?? []))] };
  return value === undefined
    ? { path: [name], keyword: "required", schema: { properties: { [name]: allowed } }, value }
    : { path: [name], keyword: "enum", schema: allowed, value };
}
