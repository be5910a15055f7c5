import { beforeAll, describe, expect, test } from "vitest";
import {
  backfilled,
  converted,
  dropped,
  renamed,
  renamedValues,
  sameMeaning,
} from "../../runtime/core/changes.js";
import { isRefusal, isTodo } from "../../runtime/core/signals.js";
import { build, deepFreeze, integer, list, map, nullable, object } from "./harness.js";
import { oneOf, open, text, union } from "./harness.js";

const [REFUSED, TODO] = [Symbol("refused"), Symbol("todo")];
const output = { side: "output" };
const ref = (name) => ({ $ref: `#/$defs/${name}` });
const json = JSON.parse;
const tree = (fields) => ({
  $defs: { Node: object({ ...fields, "children?": list(ref("Node")) }) },
});
const number = (description) => ({ ...integer, description });
const [dollars, cents] = [number("In dollars."), number("In cents.")];
const flag = (value) => ({ type: "boolean", default: value });
const either = { anyOf: [{ required: ["a"] }, { required: ["b"] }] };

// `runs` are pairs of what the adapter is given, with defaults filled in, and what it returns.
// A case with `side: "output"` is about the downgrade. `same` means that nothing needs converting.
// prettier-ignore
const CASES = {
  "an optional field is added": { v1: object({ a: text }), v2: object({ a: text, "b?": text }), same: true },
  "a field is widened": { v1: object({ a: oneOf("x"), b: integer }), v2: object({ a: text, "b?": nullable({ type: "number" }) }), same: true },
  "any value becomes a JSON value, which tsc cannot see": {
    v1: object({ a: {}, m: map({}) }), v2: object({ a: ref("J"), m: map(ref("J")) }, { $defs: { J: union({ type: ["string", "number", "boolean", "null"] }, list(ref("J")), map(ref("J"))) } }),
    code: "proved(", runs: [[{ a: [1], m: { k: null } }, { a: [1], m: { k: null } }]] },
  "a string meets a schema with no type": {
    v1: object({ a: text, b: text }), v2: object({ a: { properties: { x: text } }, b: { items: text } }), code: "proved(", runs: [[{ a: "1", b: "2" }, { a: "1", b: "2" }]] },
  "an object with no type may be something else": {
    v1: object({ o: { properties: { "a": text } } }), v2: object({ o: { properties: { b: text } } }), changes: [renamed("o.a", "o.b")], code: "proved(",
    runs: [[{ o: { a: "1" } }, { o: { b: "1" } }], ...['{"a":"1"}', 0, false, null, [1]].map((o) => [{ o }, { o }])] },
  "an object with no type gains one": {
    v1: object({ o: { properties: { a: text } } }), v2: object({ o: nullable(open({ "a?": text })) }),
    todos: ['v1 gives "o" no type'], runs: [[{ o: { a: "1" } }, { o: { a: "1" } }], [{ o: "1" }, TODO]] },
  "a field is required apart from where it is described": {
    v1: { allOf: [ref("A"), { required: ["a", "any"] }], $defs: { A: open({ "a?": nullable(object({ in: text })), "any?": {} }) } },
    v2: { type: "object", required: ["b", "any"], allOf: [open({ "b?": nullable(object({ to: text })), "any?": {} })] },
    changes: [renamed("a", "b"), renamed("a.in", "b.to")], runs: [[{ a: { in: "1" }, any: 1 }, { b: { to: "1" }, any: 1 }]] },
  "a closed part forbids what another part requires": {
    side: "output", v1: object({ "o?": { allOf: [object({ a: text }), { properties: { b: text }, required: ["b"] }] } }), v2: object({ "o?": object({ a: text, b: text }) }),
    todos: ['v1 requires "o.b" in the result and does not allow it'], runs: [[{}, {}]] },
  "a field that only a condition describes is removed": {
    v1: { ...open({ "a?": text }), dependentSchemas: { a: { properties: { b: text } } } }, v2: open({ "a?": text }), todos: ['v2 has no "b"'] },
  "a field that only a condition describes is in a rebuilt result": {
    side: "output", v1: { ...open({ a: text }), dependentSchemas: { a: { properties: { b: text } } } }, v2: open({ a: text, "b?": text, c: text }),
    todos: ['v1 has "b" in the result under a condition'] },
  "several values of a result are new": {
    side: "output", v1: object({ a: oneOf("x") }), v2: object({ a: oneOf("x", "y", "z") }), todos: ['{ oldValue1: "y", oldValue2: "z" }'] },
  "null is renamed where any text is allowed too": {
    v1: object({ a: nullable(text), b: nullable(oneOf("null")) }), v2: object({ a: text, b: nullable(oneOf("none")) }),
    changes: [renamedValues("a", { null: "" }), renamedValues("b", { null: "none" })],
    runs: [[{ a: null, b: null }, { a: "", b: null }], [{ a: "null", b: "null" }, { a: "null", b: "none" }]] },
  "a result's null is brought back as null": {
    side: "output", v1: object({ a: nullable(text) }), v2: object({ a: text }), changes: [renamedValues("a", { null: "" }, output)], runs: [[{ a: "" }, { a: null }]] },
  "a branch's tag has several values": {
    v1: union(object({ op: oneOf("and", "or"), n: integer }), object({ op: oneOf("eq"), a: text })),
    v2: union(object({ op: oneOf("and", "or"), m: integer }), object({ op: oneOf("eq"), b: text })), changes: [renamed("a", "b"), renamed("n", "m")],
    runs: [[{ op: "or", n: 1 }, { op: "or", m: 1 }], [{ op: "eq", a: "1" }, { op: "eq", b: "1" }]] },
  "two branches' tags have several values": {
    v1: union(object({ op: oneOf("and", "or"), n: integer }), object({ op: oneOf("lt", "gt"), a: text })),
    v2: union(object({ op: oneOf("and", "or"), m: integer }), object({ op: oneOf("lt", "gt"), b: text })), changes: [renamed("a", "b"), renamed("n", "m")], code: "proved(",
    runs: [[{ op: "or", n: 1 }, { op: "or", m: 1 }], [{ op: "gt", a: "1" }, { op: "gt", b: "1" }]] },
  "a backfill fits only one branch": {
    v1: union(object({ k: oneOf("a") }), object({ k: oneOf("b") })), v2: union(object({ k: oneOf("a"), n: integer }), object({ k: oneOf("b"), n: text })),
    changes: [backfilled("n", 1)], todos: ['v2 does not allow 1 for "n"'], runs: [[{ k: "a" }, { k: "a", n: 1 }], [{ k: "b" }, TODO]] },
  "a field whose default is in a branch becomes required": {
    v1: object({ "a?": nullable({ ...integer, default: 5 }) }), v2: object({ a: nullable(integer) }), same: true },
  "a required field allows no value": {
    v1: object({ a: false, "b?": text }), v2: object({ a: false, "c?": text }), changes: [renamed("b", "c")], runs: [[{ b: "x" }, { c: "x" }]] },
  "a default is changed, added or removed": {
    v1: object({ "a?": { ...integer, default: 10 }, "b?": integer, "c?": { ...integer, default: 1 } }),
    v2: object({ "a?": { ...integer, default: 100 }, "b?": { ...integer, default: 5 }, c: integer }), changes: [sameMeaning("b")], same: true },
  "a tool with no arguments gains one": { v1: { type: "object" }, v2: open({ "a?": text }), same: true },
  "a bare object gains fields": {
    v1: object({ o: { type: "object" } }), v2: object({ o: open({ "a?": text }) }), same: true },
  "a bare object gains a required field": {
    v1: object({ o: { type: "object" } }), v2: object({ o: open({ a: text }) }), changes: [backfilled("o.a", "x")], runs: [[{ o: { z: 1 } }, { o: { z: 1, a: "x" } }]] },
  "a required field comes with a default": {
    v1: object({ "a?": nullable(text) }), v2: object({ a: { ...nullable(text), default: "x" }, b: { ...integer, default: 3 } }), changes: [sameMeaning("a")],
    runs: [[{}, { a: "x", b: 3 }], [{ a: null }, { a: null, b: 3 }]] },
  "an optional field is renamed": {
    v1: object({ "a?": text }), v2: object({ "b?": text }), changes: [renamed("a", "b")], runs: [[{}, {}], [{ a: "" }, { b: "" }]] },
  "two fields swap": {
    v1: object({ a: text, b: text }), v2: object({ a: text, b: text }), changes: [renamed("a", "b"), renamed("b", "a")],
    runs: [[{ a: "1", b: "2" }, { a: "2", b: "1" }]] },
  "a backfill applies only where the value is lacking": {
    v1: object({ "n?": integer }), v2: object({ n: integer }), changes: [backfilled("n", 7)], runs: [[{}, { n: 7 }], [{ n: 0 }, { n: 0 }]] },
  "changes lie beneath a rename, in either version's names": {
    v1: object({ "f?": nullable(object({ tags: list(object({ n: text, "k?": oneOf("p", "q"), "x?": text })) })) }),
    v2: object({ "g?": nullable(object({ tags: list(object({ name: text, "k?": oneOf("r", "q"), w: integer })) })) }),
    changes: [renamed("g.tags[].n", "f.tags[].name"), renamed("f", "g"), renamedValues("f.tags[].k", { p: "r" }), backfilled("g.tags[].w", 1), dropped("g.tags[].x")],
    runs: [[{}, {}], [{ f: null }, { g: null }], [{ f: { tags: [{ n: "a", x: "" }] } }, REFUSED],
      [{ f: { tags: [{ n: "a", k: "p" }, { n: "b" }] } }, { g: { tags: [{ name: "a", k: "r", w: 1 }, { name: "b", w: 1 }] } }]] },
  "fields move into a new object": {
    v1: object({ "a?": text, "b?": text }), v2: object({ "f?": object({ "a?": text, "b?": text }) }),
    changes: [renamed("a", "f.a"), renamed("b", "f.b")], runs: [[{}, {}], [{ b: "x" }, { f: { b: "x" } }]] },
  "a field moves into an object that may be absent or null": {
    v1: object({ "a?": text, "f?": nullable(object({ "z?": text })) }), v2: object({ "f?": nullable(object({ "z?": text, "a?": text })) }),
    changes: [renamed("a", "f.a"), sameMeaning("f")],
    runs: [[{}, {}], [{ f: null }, { f: null }], [{ a: "1" }, { f: { a: "1" } }], [{ a: "1", f: null }, { f: { a: "1" } }], [{ a: "1", f: { z: "2" } }, { f: { z: "2", a: "1" } }]] },
  "an object is flattened": {
    v1: object({ "f?": nullable(object({ a: text, "b?": text })) }), v2: object({ "a?": text }), changes: [renamed("f.a", "a"), dropped("f.b"), sameMeaning("f")],
    runs: [[{}, {}], [{ f: null }, {}], [{ f: { a: "1" } }, { a: "1" }], [{ f: { a: "1", b: "2" } }, REFUSED]] },
  "a value is wrapped in an object of its own name": {
    v1: object({ "f?": text }), v2: object({ "f?": object({ text, mode: text }) }), changes: [renamed("f", "f.text"), backfilled("f.mode", "all")],
    runs: [[{}, {}], [{ f: "x" }, { f: { text: "x", mode: "all" } }]] },
  "a value is unwrapped": {
    v1: object({ f: object({ text }) }), v2: object({ f: text }), changes: [renamed("f.text", "f")], runs: [[{ f: { text: "x" } }, { f: "x" }]] },
  "the values of a map change": {
    v1: object({ m: map(object({ "a?": text })) }), v2: object({ m: map(object({ "b?": text })) }), changes: [renamed("m[].a", "m[].b")],
    runs: [[json('{"m":{"__proto__":{"a":"x"},"k":{}}}'), json('{"m":{"__proto__":{"b":"x"},"k":{}}}')]] },
  "values that are not text are renamed": {
    v1: object({ a: nullable({ type: "boolean" }), b: oneOf(1, 2), c: list(text) }), v2: object({ a: oneOf("on", "off"), b: oneOf("one", 2), c: list(text) }),
    changes: [renamedValues("a", { true: "on", false: "off", null: "off" }), renamedValues("b", { 1: "one" }), renamedValues("c[]", { x: "y", y: "x" })],
    runs: [[{ a: true, b: 1, c: ["x", "y", "z"] }, { a: "on", b: "one", c: ["y", "x", "z"] }], [{ a: null, b: 2, c: [] }, { a: "off", b: 2, c: [] }]] },
  "a range becomes an enum": {
    v1: object({ n: { ...integer, minimum: 1, maximum: 2 } }), v2: object({ n: oneOf(1, 2, 3) }), runs: [[{ n: 1 }, { n: 1 }], [{ n: 2 }, { n: 2 }]] },
  "a dropped field is refused unless it holds its default": {
    v1: object({ "a?": { ...integer, default: 5 }, "l?": { ...list(text), default: [] }, "i?": text }), v2: object({}),
    changes: [dropped("a", { as: 5 }), dropped("l"), dropped("i", { ignore: true })],
    runs: [[{ a: 5, l: [], i: "x" }, {}], [{ a: 6, l: [] }, REFUSED], [{ a: 5, l: ["x"] }, REFUSED]] },
  "a dropped object's default has defaults of its own": {
    v1: object({ "o?": object({ "a?": { ...integer, default: 1 }, "b?": text }, { default: { b: "x" } }) }), v2: object({}), changes: [dropped("o", { as: { b: "x" } })],
    runs: [[{ o: { b: "x", a: 1 } }, {}], [{ o: { a: 1, b: "x" } }, {}], [{ o: { b: "x", a: 2 } }, REFUSED], [{ o: { a: 1 } }, REFUSED]] },
  "one branch of a tagged union changes": {
    v1: object({ s: union(text, object({ kind: oneOf("c"), r: integer, "o?": text }), object({ kind: oneOf("q"), r: integer })) }),
    v2: object({ s: union(object({ type: oneOf("q"), r: integer }), object({ type: oneOf("circle"), radius: integer, "o?": text }), text) }),
    changes: [renamed("s.kind", "s.type"), renamedValues("s.type", { c: "circle" }), renamed("s.r", "s.radius")],
    runs: [[{ s: "x" }, { s: "x" }], [{ s: { kind: "c", r: 1 } }, { s: { type: "circle", radius: 1 } }], [{ s: { kind: "q", r: 1 } }, { s: { type: "q", r: 1 } }]] },
  "a union is told apart by its fields": {
    v1: object({ w: union(object({ id: integer }), object({ name: text }), list(text)) }), v2: object({ w: union(object({ id: integer }), object({ login: text }), list(text)) }),
    changes: [renamed("w.name", "w.login")], runs: [[{ w: { id: 1 } }, { w: { id: 1 } }], [{ w: { name: "n" } }, { w: { login: "n" } }], [{ w: ["a"] }, { w: ["a"] }]] },
  "an object becomes one branch of a union": {
    v1: object({ a: text }), v2: { type: "object", oneOf: [object({ op: oneOf("get"), a: text }), object({ op: oneOf("list") })] },
    changes: [backfilled("op", "get")], runs: [[{ a: "x" }, { op: "get", a: "x" }]] },
  "a rename within a recursive schema applies at every level": {
    v1: object({ t: ref("Node") }, tree({ name: text })), v2: object({ t: ref("Node") }, tree({ label: text })), changes: [renamed("t.name", "t.label")],
    runs: [[{ t: { name: "a", children: [{ name: "b", children: [{ name: "c" }] }] } }, { t: { label: "a", children: [{ label: "b", children: [{ label: "c" }] }] } }]] },
  "a recursive schema is widened": { v1: object({ t: ref("Node") }, tree({ name: text })), v2: object({ t: ref("Node") }, tree({ name: text, "n?": text })), same: true },
  "a rule across other fields still holds": {
    v1: object({ "a?": text, "b?": text, c: text }, either), v2: object({ "a?": text, "b?": text, d: text }, either), changes: [renamed("c", "d")],
    runs: [[{ a: "1", c: "2" }, { a: "1", d: "2" }]] },
  "a rule across fields is renamed with them": {
    v1: object({ "x?": text, "b?": text }, { anyOf: [{ required: ["x"] }, { required: ["b"] }] }), v2: object({ "a?": text, "b?": text }, either), changes: [renamed("x", "a")],
    runs: [[{ x: "1" }, { a: "1" }]] },
  "a rule about presence outlives a change of values": {
    v1: object({ "a?": oneOf("x"), "b?": text }, either), v2: object({ "a?": oneOf("y"), "b?": text }, either), changes: [renamedValues("a", { x: "y" })],
    runs: [[{ a: "x" }, { a: "y" }]] },
  "names are inherited or odd": {
    v1: object({ "constructor?": text, "__proto__?": object({ "toString?": text }), "a.b `${x}` */": oneOf("__proto__", "constructor") }),
    v2: object({ "__proto__?": text, "class?": object({ "toString?": text }), 'q"\n': oneOf("p", "constructor"), "valueOf?": text }),
    changes: [renamed("constructor", "__proto__"), renamed("__proto__", "class"), renamed('["a.b `${x}` */"]', 'q"\n'), renamedValues('q"\n', { ["__proto__"]: "p" })],
    runs: [[{ "a.b `${x}` */": "constructor" }, { 'q"\n': "constructor" }],
      [json('{"constructor":"c","__proto__":{},"a.b `${x}` */":"__proto__"}'), json('{"__proto__":"c","class":{},"q\\"\\n":"p"}')]] },

  "a removed field is a decision, even if optional and the object is open": {
    v1: open({ a: text, "b?": text }), v2: open({ a: text }), todos: ['dropped("b")'], runs: [[{ a: "1" }, { a: "1" }], [{ a: "1", b: "2" }, TODO]] },
  "a likely rename is suggested, not assumed": { v1: object({ a: text }), v2: object({ b: text }), todos: ['renamed("a", "b")'], runs: [[{ a: "1" }, TODO]] },
  "fields are gathered into a list": {
    v1: object({ path: text, oldText: text, newText: text }), v2: object({ path: text, edits: list(object({ oldText: text, newText: text })) }),
    todos: ['requires "edits" and has no "oldText", "newText"'], code: "path: args.path" },
  "a declared move into a list is left to a person": {
    v1: object({ "label?": text }), v2: object({ "labels?": list(text) }), changes: [renamed("label", "labels[]")], todos: ['"label" becomes "labels[]"'] },
  "a field becomes required": { v1: object({ "a?": text }), v2: object({ a: text }), todos: ['backfilled("a", value)'], runs: [[{ a: "1" }, { a: "1" }], [{}, TODO]] },
  "values are lost": {
    v1: object({ a: oneOf("x", "y", "z"), b: nullable(text) }), v2: object({ a: oneOf("x"), b: text }),
    todos: ['renamedValues("a", { y: newValue, z: newValue })', "does not allow null"], runs: [[{ a: "x", b: "" }, { a: "x", b: "" }], [{ a: "y", b: "" }, TODO]] },
  "a bound is tightened": { v1: object({ "a?": text }), v2: object({ "a?": { ...text, maxLength: 5 } }), todos: ["v1 has a string and v2 has a string (maxLength 5)"] },
  "a list is shortened": { v1: object({ a: list(text) }), v2: object({ a: list(text, { maxItems: 2 }) }), todos: ["maxItems 2"] },
  "a rule across fields is added": { v1: object({ "a?": text, "b?": text }), v2: object({ "a?": text, "b?": text }, either), todos: ["anyOf"] },
  "a pattern comes to cover a declared field": {
    v1: object({ ab: text }), v2: object({ ab: text }, { patternProperties: { "^a": { maxLength: 1 } } }), todos: ["patternProperties"] },
  "merged values could repeat in a set": {
    v1: object({ a: list(oneOf("x", "y"), { uniqueItems: true }) }), v2: object({ a: list(oneOf("y"), { uniqueItems: true }) }), changes: [renamedValues("a[]", { x: "y" })], todos: ["uniqueItems"] },
  "overlapping branches become exclusive": {
    v1: object({ a: union(integer, { type: "number" }) }), v2: object({ a: { oneOf: [integer, { type: "number" }] } }), todos: ['"a"'] },
  "a branch of a union is removed": {
    v1: object({ s: union(object({ k: oneOf("a") }), object({ k: oneOf("b") })) }), v2: object({ s: union(object({ k: oneOf("a") }), object({ k: oneOf("c") })) }),
    todos: ['v1 has { k: "b" }'], runs: [[{ s: { k: "a" } }, { s: { k: "a" } }], [{ s: { k: "b" } }, TODO]] },

  "a converted field is a todo, beside a rename and within a list": {
    v1: object({ id: text, "lines?": list(object({ sum: integer, n: integer })) }), v2: object({ id: text, "lines?": list(object({ total: integer, n: integer })) }),
    changes: [converted("lines[].sum"), renamed("lines[].sum", "lines[].total")], todos: ['"lines[].total" changes its meaning'],
    runs: [[{ id: "a" }, { id: "a" }], [{ id: "a", lines: [{ sum: 1, n: 1 }] }, TODO]] },
  "a converted field of a result is a todo": {
    ...output, v1: object({ a: text, b: text }), v2: object({ a: text, b: text }), changes: [converted("a", output)], todos: ['"a" in the result changes its meaning from v2 to v1'] },
  "a converted field is asked about inside a value that is a todo too": {
    v1: object({ u: union(open({ a: integer }), open({ b: text })) }), v2: object({ u: union(open({ a: integer }), open({ b: text })) }),
    changes: [converted("u.a")], todos: ['"u.a" changes its meaning', 'allows for "u"'] },
  "only the description of a number changes its unit": {
    v1: object({ "a?": nullable(dollars), l: { ...list(integer), description: "Delays in ms" } }), v2: object({ "a?": nullable(cents), l: { ...list(integer), description: "Delays in seconds" } }),
    todos: ['"l[]" seems to change its unit: milliseconds in v1, seconds in v2', 'add converted("a") to changes and convert it in the adapter; if not, add sameMeaning("a")'] },
  "a bare rename does not carry a number into another unit": {
    v1: object({ amount: dollars }), v2: object({ amount_cents: integer }), changes: [renamed("amount", "amount_cents")], todos: ['converted("amount_cents")'], runs: [[{ amount: 200 }, TODO]] },
  "a rename into another unit is suggested with its conversion": {
    v1: object({ amount: dollars }), v2: object({ amount_cents: cents }), todos: ['add renamed("amount", "amount_cents"), converted("amount_cents") to changes'] },
  "a number of a result changes its unit": {
    ...output, v1: object({ a: dollars }), v2: object({ a: cents }), todos: ['sameMeaning("a", { side: "output" })'] },
  "a unit is declared the same": { v1: object({ a: dollars }), v2: object({ a: cents }), changes: [sameMeaning("a")], same: true },
  "a unit changes in a recursive schema, and is asked about once": {
    v1: object({ t: ref("Node") }, tree({ n: dollars })), v2: object({ t: ref("Node") }, tree({ n: cents })), todos: ['"t.n" seems to change'] },
  "a unit changes in a schema that two fields share": {
    v1: object({ a: ref("M"), b: ref("M") }, { $defs: { M: object({ n: dollars }) } }), v2: object({ a: ref("M"), b: ref("M") }, { $defs: { M: object({ n: cents }) } }), todos: ['"a.n" seems', '"b.n" seems'] },
  "an optional field gains a default": {
    v1: object({ "l?": list(object({ "limit?": integer })) }), v2: object({ "l?": list(object({ "limit?": { ...integer, default: 10 } })) }),
    todos: ['add sameMeaning("l[].limit") to changes; if not, add backfilled("l[].limit", value)'], runs: [[{ l: [{ limit: 1 }] }, { l: [{ limit: 1 }] }], [{ l: [{}] }, TODO]] },
  "a backfill keeps what leaving a field out meant": {
    v1: object({ "limit?": integer }), v2: object({ "limit?": { ...integer, default: 10 } }), changes: [backfilled("limit", 0)], runs: [[{}, { limit: 0 }]] },
  "a default that was described, or that only spells absence, is no question": {
    v1: object({ "a?": number("Page size (default: 30)."), "b?": text }), v2: object({ "a?": { ...integer, default: 30 }, "b?": { ...nullable(text), default: null } }), same: true },
  "a field gains a default as it leaves an optional object": {
    v1: object({ "f?": object({ n: integer }) }), v2: object({ "n?": { ...integer, default: 1 } }), changes: [renamed("f.n", "n")], todos: ['v2 gives "n" the default 1'] },
  "a dropped field had a default that asks for something": {
    v1: object({ "a?": flag(true), "b?": flag(false), "c?": { ...integer, default: 0 } }), v2: object({}), changes: [dropped("a"), dropped("b"), dropped("c")],
    todos: ['dropped("a", { as: true }) or dropped("a", { as: false })', 'dropped("c", { as: 0 })'] },
  "only the value that the handler behaves as passes": {
    v1: object({ "a?": flag(true), "b?": text }), v2: object({}), changes: [dropped("a", { as: false }), dropped("b", { as: "x" })],
    runs: [[{ a: false }, {}], [{ a: false, b: "x" }, {}], [{ a: true }, REFUSED], [{ a: false, b: "y" }, REFUSED]] },
  "a default that a rule keeps from being filled in still counts": {
    v1: object({ "a?": flag(true), "b?": text }, { maxProperties: 1 }), v2: object({ "b?": text }), changes: [dropped("a", { as: false })], runs: [[{ b: "x" }, REFUSED], [{ a: false }, {}]] },
  "null would vanish as a field moves out": {
    v1: object({ "assignee?": nullable(object({ login: text })) }), v2: object({ "login?": text }), changes: [renamed("assignee.login", "login")],
    todos: ['sameMeaning("assignee")'], runs: [[{}, {}], [{ assignee: { login: "a" } }, { login: "a" }], [{ assignee: null }, TODO]] },
  "an empty object would vanish as its fields move out": {
    v1: object({ "f?": object({ "a?": text }), g: object({ "b?": text }) }), v2: object({ "a?": text, "b?": text }), changes: [renamed("f.a", "a"), renamed("g.b", "b")],
    todos: ['"f" may be {} in v1'], runs: [[{ f: { a: "1" }, g: {} }, { a: "1" }], [{ f: {}, g: {} }, TODO]] },
  "null would vanish as a field moves in": {
    v1: object({ "a?": text, "f?": nullable(object({ "z?": text })) }), v2: object({ "f?": nullable(object({ "z?": text, "a?": text })) }), changes: [renamed("a", "f.a")],
    todos: ['"f" may be null'], runs: [[{ f: null }, { f: null }], [{ a: "1", f: null }, TODO]] },
  "null would vanish from a result": {
    ...output, v1: object({ "login?": text }), v2: object({ "assignee?": nullable(object({ login: text })) }), changes: [renamed("login", "assignee.login", output)],
    todos: ['sameMeaning("assignee", { side: "output" })'] },
  "null that is the default, or that is backfilled, does not vanish": {
    v1: object({ "f?": { ...nullable(object({ a: text })), default: null }, g: nullable(object({ b: text })) }), v2: object({ "a?": text, b: nullable(text) }),
    changes: [renamed("f.a", "a"), renamed("g.b", "b"), backfilled("b", null)], runs: [[{ f: null, g: null }, { b: null }]] },
  "the sibling of a field that moves out is a decision": {
    v1: object({ f: object({ a: text, "b?": text }) }), v2: object({ a: text }), changes: [renamed("f.a", "a")], todos: ['dropped("f.b")'] },

  "a narrowed result needs no downgrade": { ...output, v1: object({ "a?": text, "gone?": text }), v2: object({ a: oneOf("x") }), same: true },
  "new result fields are removed": {
    ...output, v1: object({ bytes: integer, l: list(object({ "a?": text })) }), v2: object({ bytes: integer, sharedBytes: integer, l: list(object({ "a?": text, n: text })) }),
    runs: [[{ bytes: 1, sharedBytes: 2, l: [{ n: "" }] }, { bytes: 1, l: [{}] }]] },
  "an open result keeps what no version declares": {
    ...output, v1: open({ a: text }), v2: open({ b: text, n: text }), changes: [renamed("a", "b", output)], runs: [[{ b: "1", n: "2", z: 3, a: 4 }, { a: "1", z: 3 }]] },
  "a result that was opened is closed again": { ...output, v1: object({ a: text }), v2: open({ a: text }), runs: [[{ a: "1", z: 3 }, { a: "1" }]] },
  "result renames are undone and lost fields backfilled": {
    ...output, v1: object({ state: oneOf("open", "urgent", "high"), old: integer }), v2: object({ meta: object({ status: oneOf("opened", "high") }) }),
    changes: [renamed("state", "meta.status", output), renamedValues("meta.status", { open: "opened", urgent: "high" }, output), backfilled("old", 0, output)],
    runs: [[{ meta: { status: "opened" } }, { state: "open", old: 0 }], [{ meta: { status: "high" } }, { state: "high", old: 0 }]] },
  "a recursive result gains a field": {
    ...output, v1: { ...ref("Node"), ...tree({ name: text }) }, v2: { ...ref("Node"), ...tree({ name: text, size: integer }) },
    runs: [[{ name: "a", size: 1, children: [{ name: "b", size: 2, children: [{ name: "c", size: 3 }] }] }, { name: "a", children: [{ name: "b", children: [{ name: "c" }] }] }]] },
  "a result loses a field that the old reader needs": {
    ...output, v1: object({ a: text, b: integer }), v2: object({ a: text }), todos: ['backfilled("b", value, { side: "output" })'] },
  "an optional result field seems to be renamed": {
    ...output, v1: object({ "userName?": text }), v2: object({ "user_name?": text }), todos: ['renamed("userName", "user_name", { side: "output" })'] },
  "a result gains a value": { ...output, v1: object({ s: oneOf("a") }), v2: object({ s: oneOf("a", "b") }), todos: ['v1 does not allow "b"'] },
  "two old result values were merged": {
    ...output, v1: object({ s: oneOf("a", "b") }), v2: object({ s: oneOf("c") }), changes: [renamedValues("s", { a: "c", b: "c" }, output)], todos: ['stands for "a" or "b"'] },
  "the output is withdrawn": { ...output, v1: object({ a: text }), v2: undefined, todos: ["declares no output"] },
};

let built;
beforeAll(async () => {
  built = await build(
    Object.values(CASES).map(({ side = "input", v1, v2, changes }) => [
      { [side]: v1 },
      { [side]: v2, changes },
    ]),
  );
}, 120_000);

function outcome(convert, value) {
  try {
    return convert(deepFreeze(value));
  } catch (thrown) {
    if (isRefusal(thrown)) return REFUSED;
    if (isTodo(thrown)) return TODO;
    throw thrown;
  }
}

describe("a derived adapter", () => {
  test.for(Object.keys(CASES))("%s", (name) => {
    const { side = "input", runs = [], todos = [], same = false, code = "" } = CASES[name];
    const step = built[Object.keys(CASES).indexOf(name)];
    expect(step.problems).toEqual([]);
    expect(
      step.adapter.todos.map(({ message }) => message),
      step.code,
    ).toEqual(todos.map((part) => expect.stringContaining(part)));
    expect(step.adapter.owner).toBe(todos.length === 0 ? "generated" : "stub");
    expect(step.errors, step.code).toEqual(step.todoErrors);
    expect(step.code).toContain(code);
    expect(step.code).not.toMatch(/\.\.\.(args|result)|: any\b/);
    expect(/ as [A-Za-z]+[;,)]/.test(step.code), step.code).toBe(code === "proved(");

    const convert = side === "input" ? step.upgrade : step.downgrade;
    if (same && side === "input") expect(step.code).toContain("= (args) => args;");
    if (side === "output") expect(convert === undefined).toBe(same);
    for (const [given, wanted] of runs) {
      const got = outcome(convert, given);
      expect(got).toEqual(wanted);
      // Through JSON text, so that a key holding `undefined`, or a changed prototype, shows.
      if (typeof got === "object")
        expect(keysOf(got)).toEqual(keysOf(json(JSON.stringify(wanted))));
    }
  });
});

function keysOf(value) {
  if (typeof value !== "object" || value === null) return [];
  const fields = Object.entries(value).map(([key, field]) => [key, keysOf(field)]);
  return [Object.getPrototypeOf(value) === Object.prototype, fields.toSorted()];
}

test("an unchanged object is carried by reference", () => {
  const { upgrade } = built[Object.keys(CASES).indexOf("a union is told apart by its fields")];
  const w = { id: 1 };
  expect(upgrade({ w }).w).toBe(w);
});
