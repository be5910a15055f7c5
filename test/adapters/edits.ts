// Random pairs of schemas, each with the `changes` that declare the edit and an independent model
// of what an upgrade must make of a value.
import fc from "fast-check";
import { backfilled, dropped, renamed, renamedValues } from "../../runtime/core/changes.js";
import { EACH, formatPath } from "../../runtime/core/path.js";
import { integer, list, map, nullable, object, oneOf, text, union } from "./harness.js";

export class Refused extends Error {}
export class Unknowable extends Error {}

const NAMES = ["a", "b", "c", "d", "e", "constructor", "__proto__", "x.y", "class", "length"];
const same = (value) => value;

/** `pick` draws from a seeded source. `wild` adds edits that no change declares. */
export function editOf(pick, { side, wild }) {
  const changes = [];
  const definitions = [{}, {}];
  const options = { side };
  const choose = (...makers) => makers[pick(fc.nat(makers.length - 1))]();
  const chance = (percent) => pick(fc.nat(99)) < percent;
  const unknowable = () => {
    throw new Unknowable();
  };

  function leaf(to) {
    const steady = (older, newer, values, up = same) => ({ older, newer, values, up });
    const words = fc.constantFrom("p", "q", "");
    return choose(
      () => steady(text, text, words),
      () => steady(integer, side === "input" ? { type: "number" } : integer, fc.nat(9)),
      () => steady({ type: ["boolean", "string"] }, union(text, { type: "boolean" }), fc.boolean()),
      () => {
        changes.push(renamedValues(formatPath(to), { p: "q", q: "r" }, options));
        const up = (value) => ({ p: "q", q: "r" })[value] ?? value;
        return steady(oneOf("p", "q", ""), oneOf("q", "r", ""), words, up);
      },
    );
  }

  function node(from, to, depth) {
    if (wild && chance(10)) {
      const kept = changes.length;
      const [older, newer] = [node(from, to, depth + 1), node(from, to, depth + 1)];
      changes.length = kept;
      return { ...older, newer: newer.newer, up: unknowable };
    }
    if (depth > 2 || chance(40)) return leaf(to);
    const wrap = (inner, schema, values, up) => ({
      older: schema(inner.older),
      newer: schema(inner.newer),
      values,
      up,
    });
    const each = () => node([...from, EACH], [...to, EACH], depth + 1);
    return choose(
      () => record(from, to, depth),
      () => {
        const item = each();
        return wrap(item, list, fc.array(item.values, { maxLength: 2 }), (all) => all.map(item.up));
      },
      () => {
        const item = each();
        const values = fc.dictionary(fc.constantFrom("k", "__proto__"), item.values, {
          noNullPrototype: true,
        });
        const up = (all) =>
          Object.fromEntries(Object.entries(all).map(([key, one]) => [key, item.up(one)]));
        return wrap(item, map, values, up);
      },
      () => {
        const inner = record(from, to, depth);
        return wrap(inner, nullable, fc.option(inner.values), (value) => value && inner.up(value));
      },
      () => {
        const inner = node(from, to, depth + 1);
        const name = `D${Object.keys(definitions[0]).length}`;
        [definitions[0][name], definitions[1][name]] = [inner.older, inner.newer];
        return wrap(inner, () => ({ $ref: `#/$defs/${name}` }), inner.values, inner.up);
      },
      () => {
        const inner = record(from, to, depth, { kind: oneOf("one") });
        const schema = (branch) => union(object({ kind: oneOf("two") }), branch, integer);
        const values = fc.oneof(
          inner.values.map((one) => ({ ...one, kind: "one" })),
          fc.constantFrom({ kind: "two" }, 1),
        );
        return wrap(inner, schema, values, (value) =>
          value.kind === "one" ? { ...inner.up(value), kind: "one" } : value,
        );
      },
    );
  }

  function record(from, to, depth, fixed = {}) {
    const [older, newer] = [Object.entries(fixed), Object.entries(fixed)];
    const [values, required, steps] = [[], [], []];
    const names = pick(fc.shuffledSubarray(NAMES, { minLength: 1, maxLength: 4 }));
    const spare = NAMES.filter((name) => !names.includes(name));
    for (const name of names) {
      const optional = chance(50) ? "?" : "";
      const path = (parent, ...rest) => formatPath([...parent, ...rest]);
      const old = (field) => {
        older.push([name + optional, field.older]);
        values.push([name, field.values]);
        if (!optional) required.push(name);
      };
      const carry = (field, place) => {
        old(field);
        steps.push((value) => (Object.hasOwn(value, name) ? [place(field.up(value[name]))] : []));
      };
      const kept = (target) => {
        const field = node([...from, name], [...to, target], depth + 1);
        newer.push([target + (wild && chance(10) ? "" : optional), field.newer]);
        carry(field, (value) => [target, value]);
      };
      const plain = { older: text, values: fc.constant("v"), up: same };
      choose(
        () => kept(name),
        () => kept(name),
        () => {
          const target = spare.pop();
          changes.push(renamed(path(from, name), path(to, target), options));
          kept(target);
        },
        () => {
          const box = spare.pop();
          const field = node([...from, name], [...to, box, "in"], depth + 1);
          changes.push(renamed(path(from, name), path(to, box, "in"), options));
          newer.push([box + optional, object({ in: field.newer })]);
          carry(field, (value) => [box, { in: value }]);
        },
        () => {
          const target = spare.pop();
          const field = node([...from, name, "in"], [...to, target], depth + 1);
          changes.push(renamed(path(from, name, "in"), path(to, target), options));
          newer.push([target + optional, field.newer]);
          const boxed = {
            older: object({ in: field.older }),
            values: fc.record({ in: field.values }),
            up: (box) => field.up(box.in),
          };
          carry(boxed, (value) => [target, value]);
        },
        () => {
          newer.push([name, integer]);
          if (side === "input") changes.push(backfilled(path(to, name), 7));
          steps.push(() => [[name, 7]]);
        },
        () => {
          if (side === "output") return kept(name);
          const ignore = chance(50);
          if (!wild || chance(80)) changes.push(dropped(path(from, name), { ignore }));
          old(plain);
          steps.push((value) => {
            if (!ignore && Object.hasOwn(value, name)) throw new Refused();
            return [];
          });
        },
      );
    }
    const closed = { additionalProperties: chance(25) && older.length > 0 };
    return {
      older: object(Object.fromEntries(older), closed),
      newer: object(Object.fromEntries(newer), closed),
      values: fc
        .tuple(...values.map(([name, one]) => fc.tuple(fc.constant(name), one, fc.boolean())))
        .map((fields) =>
          Object.fromEntries(fields.filter(([name, , sent]) => sent || required.includes(name))),
        ),
      up: (value) => Object.fromEntries(steps.flatMap((step) => step(value))),
    };
  }

  const root = record([], [], 0);
  const [older, newer] = [root.older, root.newer].map((schema, index) => ({
    ...schema,
    $defs: definitions[index],
  }));
  return {
    ...root,
    older,
    newer,
    changes: pick(fc.shuffledSubarray(changes, { minLength: changes.length })),
  };
}
