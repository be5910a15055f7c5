import { expect, test } from "vitest";
import { compareContracts } from "../../generator/analysis/diff/compare.js";
import { unitChange, unitsOf } from "../../generator/analysis/units.js";
import { integer, object } from "./harness.js";

/** Each field is written `name: description`. */
const changeOf = (...fields) => {
  const [older, newer] = fields.map((field) => {
    const [name, ...description] = field.split(": ");
    return unitsOf(name, description.join(": "));
  });
  return unitChange(older, newer)?.join(" to ");
};

// prettier-ignore
test.for([
  ["amount: In dollars", "amount_cents: In cents", "dollars to cents"],
  ["amount: Amount in USD.", "amount: Amount in USD cents (100 = one dollar).", "dollars to cents"],
  ["amount: Price ($)", "amount: In the smallest currency unit, not dollars", "dollars to cents"],
  ["amount: In dollars", "amountCents: In dollars", "dollars to cents"],
  ["amount: In cents.", "amount: In millicents.", "cents to millicents"],
  ["cost: In dollars", "cost: In micro-dollars", "dollars to micros"],
  ["budget: In dollars", "budget: In thousands of dollars", "dollars to thousands of dollars"],
  ["budget: In thousands of USD", "budget: In millions of USD", "thousands of dollars to millions of dollars"],
  ["wait: In seconds", "wait: In tenths of a second", "seconds to tenths of seconds"],
  ["dose: In grams", "dose: In mg", "grams to milligrams"],
  ["price_usd", "price_eur", "dollars to euros"],
  ["timeout: Timeout (s)", "timeout: Timeout (ms)", "seconds to milliseconds"],
  ["timeout: Seconds to wait. At most 5 minutes.", "timeout: How many minutes to wait", "seconds to minutes"],
  ["timeout_s", "timeoutMillis", "seconds to milliseconds"],
  ["timeout_min", "timeout_secs", "minutes to seconds"],
  ["timeout_ms: In seconds", "timeout_ms: In milliseconds", "seconds to milliseconds"],
  ["timeout", "timeout_ms", "no stated unit to milliseconds"],
  ["since: Unix time in seconds", "since: Epoch milliseconds", "seconds to milliseconds"],
  ["rate: Requests per second", "rate: Requests per minute", "seconds to minutes"],
  ["size: Size in KB", "size: Size in bytes", "kilobytes to bytes"],
  ["memoryMiB", "memoryGiB", "mebibytes to gibibytes"],
  ["max: Longest reply, in characters", "max: Longest reply, in tokens", "characters to tokens"],
  ["radius: Radius in km", "radius: Radius in m", "kilometres to metres"],
  ["since: Unix timestamp", "since: Unix timestamp in milliseconds", "seconds to milliseconds"],
  ["traffic: Percentage of traffic, 0-100", "traffic: Fraction of traffic, 0-1", "percent to a fraction"],
  ["fee_pct", "fee_bps", "percent to basis points"],
  ["cpu: CPU in cores", "cpu: CPU in millicores", "cores to millicores"],
  ["limit: In Mbps", "limit: In Kbps", "Mbps to Kbps"],
  ["amount: In rupees", "amount: In paise", "rupees to cents"],
  ["amount: Amount ($)", "amount: Amount (¢)", "dollars to cents"],
  ["amount: In ETH", "amount: In wei", "ether to wei"],
  ["heat: In degrees Celsius", "heat: In degrees Fahrenheit", "Celsius to Fahrenheit"],
  ["radius: Radius in miles", "radius: Radius in km", "miles to kilometres"],
])("%s, then %s: %s", ([older, newer, change]) => {
  expect(changeOf(older, newer)).toBe(change);
});

// prettier-ignore
test.for([
  ["timeout: In ms", "timeout_ms: How long to wait"],
  ["timeout: In secs", "timeout: The timeout, in seconds"],
  ["amount: In dollars", "amount: In USD"],
  ["timeout: How long to wait", "timeout: How long to wait, in seconds"],
  ["ttl: In seconds. Defaults to 5 minutes.", "ttl: In seconds. Defaults to 2 hours."],
  ["ttl: Defaults to 30 days", "ttl: Defaults to 4 weeks"],
  ["ttl: Lifetime in seconds", "ttl: Lifetime in seconds; tokens last hours at most"],
  ["page: 2 is the second page", "page: The day's page"],
  ["since: Unix timestamp", "since: Seconds since the epoch"],
  ["wait: Milliseconds to wait", "wait: Often hundreds of milliseconds"],
  ["budget: In thousands of dollars", "budget: Budget (thousands of USD)"],
  ["aspect", "aspect_ratio"],
  ["fee: In percent", "fee: A percentage, such as 5%"],
  ["price_min", "price_minimum"],
  ["tail: Number of lines", "tail_lines"],
  ["limit", "max_tokens"],
  ["day: Day of the month", "day: Day of the year"],
  ["value: A date as YYYY-MM-DD", "value: A width in cm"],
])("%s, then %s: no change", ([older, newer]) => {
  expect(changeOf(older, newer)).toBeUndefined();
});

test("diff suggests a rename into another unit only with its conversion", () => {
  const { findings } = compareContracts(
    { input: object({ amount: { ...integer, description: "In dollars" } }) },
    { input: object({ amount_cents: integer }) },
  );
  expect(findings.flatMap(({ suggestion }) => suggestion ?? [])).toEqual([
    'renamed("amount", "amount_cents"), converted("amount_cents")',
  ]);
});
