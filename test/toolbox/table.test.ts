import { expect, test } from "vitest";
import { defaultVersion, effectiveRow } from "../../runtime/routing/resolve.js";
import { mergeRouting, parseRouting } from "../../runtime/routing/table.js";
import { wireName } from "../../runtime/toolbox/resolve/names.js";

test.each([
  [{ status: "warned" }, { status: "deprecated" }],
  [{ status: "shimmed" }, { status: "retired" }],
  [{ status: "removed" }, { status: "deleted" }],
  [
    { status: " Retired ", killed: "TEMPORARY" },
    { status: "retired", killed: "temporary" },
  ],
  [{ killed: false }, { killed: null }],
  [{ sunset_at: "2031-06-30T17:00+02:00" }, { sunset_at: "2031-06-30T17:00+02:00" }],
])("%j is read as %j", (given, want) => {
  expect(parseRouting({ t: { 1: given } })).toEqual({ table: { t: { 1: want } }, faults: [] });
});

test.each([
  [[], ""],
  [undefined, ""],
  [new Map(), ""],
  [{ t: { v1: {} } }, "t.v1"],
  [{ t: { 1: "retired" } }, "t.1"],
  [{ t: { 1: { kiled: "temporary" } } }, "t.1.kiled"],
  [{ t: { 1: { killed: true } } }, "t.1.killed"],
  [{ t: { 1: { status: "constructor" } } }, "t.1.status"],
  [{ t: { 1: { sunset_at: "2031-02-30" } } }, "t.1.sunset_at"],
  [{ t: { 1: { sunset_at: "2031-06-30T17:00" } } }, "t.1.sunset_at"],
])("%j is refused at %j", (given, at) => {
  expect(parseRouting(given).faults.map((fault) => fault.at.join("."))).toEqual([at]);
});

test("overrides apply field by field, and null clears", () => {
  const base = { t: { 1: { status: "retired", killed: "temporary" } } };
  const merged = mergeRouting(base, { t: { 1: { killed: null, migration_url: "u" } } });
  const row = effectiveRow(merged, { name: "t", versions: [1, 2] }, 1, 0);
  expect(row).toEqual({ status: "retired", migration_url: "u" });
  expect(base.t[1].killed).toBe("temporary");
});

test("__proto__ is an ordinary tool name", () => {
  const { table } = parseRouting(JSON.parse('{"__proto__":{"1":{"status":"retired"}}}'));
  const row = effectiveRow(mergeRouting({}, table), { name: "__proto__", versions: [1] }, 1, 0);
  expect(row.status).toBe("retired");
  expect({}[1]).toBeUndefined();
});

test.each([
  [{}, 3],
  [{ 3: { status: "shadow" } }, 2],
  [{ 3: { killed: "temporary" } }, 2],
  [{ 3: { status: "deprecated" }, 1: { status: "active" } }, 1],
  [{ 3: { sunset_at: "1970-01-01" }, 2: { status: "retired" } }, 1],
  [{ 3: { status: "shadow" }, 2: { status: "retired" }, 1: { killed: "permanent" } }, undefined],
])("with rows %j the default is %j", (rows, want) => {
  expect(defaultVersion({ t: rows }, { name: "t", versions: [1, 2, 3] }, 0)).toBe(want);
});

test("a major name changes only at a breaking step, and is bare for the unversioned one", () => {
  const versions = [1, 1, 3, 3].map((major, index) => ({ version: index + 1, major }));
  const names = (tool) => versions.map(({ version }) => wireName("major", tool, version));
  expect(names({ name: "t", versions })).toEqual(["t_v1", "t_v1", "t_v3", "t_v3"]);
  expect(names({ name: "t", versions, unversioned: [2] })).toEqual(["t", "t", "t_v3", "t_v3"]);
});
