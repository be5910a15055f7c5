import { expect, test } from "vitest";
import { statesDefault } from "../../generator/adapters/stated-default.js";

test.for([
  ["Page size (default: 30).", 30],
  ["Page size (default 30, max 100)", 30],
  ["Page size, default=30", 30],
  ["Rows. The default is 10,000.", 10000],
  ["Branch. Defaults to `main`.", "main"],
  ["Default: False", false],
  ["Rows; 10 by default.", 10],
  ["If omitted, defaults to 0.5.", 0.5],
])("%s states %s", ([description, value]) => {
  expect(statesDefault(description, value)).toBe(true);
});

test.for([
  ["Default is 10,000", 10],
  ["Defaults to 10 times the page size", 10],
  ["Defaults to 10 for free plans and 100 otherwise", 10],
  ["Defaults to 10, or 100 on paid plans", 10],
  ["Default 10% of the rows", 10],
  ["In seconds. Defaults to 10 minutes.", 10],
  ["Used to default to 10; now all", 10],
  ["Does not default to 10", 10],
  ["Defaults to open and closed", "open"],
  ["Max rows, e.g. 10. Omit for all.", 10],
])("%s does not state %s", ([description, value]) => {
  expect(statesDefault(description, value)).toBe(false);
});
