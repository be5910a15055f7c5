// The checks that precompiled validators and the runtime share, so that the two cannot disagree.
import { fullFormats } from "ajv-formats/dist/formats.js";
import { canonicalJson, own } from "../core/json.js";

/** Real tool lists hold patterns such as `^a\-b$` that are valid only without the `u` flag. */
export function compilePattern(pattern: string): RegExp {
  // A leading `.*`, as Zod writes for `endsWith`, changes no verdict but makes a failure quadratic.
  const source = pattern.replace(/^\.\*\??/, "");
  try {
    return new RegExp(source, "u");
  } catch {
    return new RegExp(source);
  }
}

/** Length in code points, as JSON Schema counts it. */
export function textLength(text: string): number {
  let length = text.length;
  for (let index = 0; index < text.length; index += 1) {
    if ((text.codePointAt(index) ?? 0) > 0xffff) length -= 1;
  }
  return length;
}

/** Decided on decimal digits, so that 19.99 is a multiple of 0.01 and 19.990001 is not. */
export function isMultipleOf(value: number, divisor: number): boolean {
  if (Number.isSafeInteger(value) && Number.isSafeInteger(divisor)) return value % divisor === 0;
  if (!Number.isFinite(value)) return false;
  const [valueDigits, valueExponent] = decimal(value);
  const [divisorDigits, divisorExponent] = decimal(divisor);
  const shift = 10n ** BigInt(Math.abs(valueExponent - divisorExponent));
  return valueExponent >= divisorExponent
    ? (valueDigits * shift) % divisorDigits === 0n
    : valueDigits % (divisorDigits * shift) === 0n;
}

function decimal(value: number): [digits: bigint, exponent: number] {
  const [mantissa = "", exponent = ""] = value.toExponential().split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return [BigInt(whole + fraction), Number(exponent) - fraction.length];
}

/**
 * Compares the items' texts in a set, shortest first. An item that is far longer than all the
 * others equals none and is never read to its end, so nested lists are not read again at each level.
 */
export function hasUniqueItems(items: readonly unknown[]): boolean {
  const texts = new Set<string>();
  let left = items;
  for (let length = 256; left.length > 1; length *= 4) {
    const longer: unknown[] = [];
    for (const item of left) {
      if (isLongerThan(length, item)) longer.push(item);
      else texts.add(canonicalJson(item));
    }
    left = longer;
  }
  return texts.size + left.length === items.length;
}

/** True only if the value's JSON text is longer than `length`. It reads no more than that much. */
export function isLongerThan(length: number, value: unknown): boolean {
  let left = length;
  const exceeds = (part: unknown): boolean => {
    left -= typeof part === "string" ? part.length + 1 : 1;
    if (left < 0 || typeof part !== "object" || part === null) return left < 0;
    return (Array.isArray(part) ? part : Object.values(part)).some(exceeds);
  };
  return exceeds(value);
}

type FormatCheck = (value: unknown) => boolean;

/** The library's `user:password@` takes quadratic time on colons, and means the same as this. */
const URL_FORMAT = new RegExp(
  (fullFormats.url as RegExp).source.replace("\\S+(?::\\S*)?@", "\\S+@"),
  "iu",
);

/** The verdicts of ajv-formats, whose own checks stall or overflow the stack on a long text. */
const LINEAR_FORMATS = {
  url: (text: string): boolean => !/[\t-\r ]/.test(text) && URL_FORMAT.test(text),
  byte: (text: string): boolean =>
    text
      .split(/[\n\r\u2028\u2029]/)
      .some((line) => line.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(line)),
};

const formatChecks: Record<string, FormatCheck> = Object.fromEntries(
  Object.entries({ ...fullFormats, ...LINEAR_FORMATS }).flatMap(
    ([name, format]): [string, FormatCheck][] => {
      if (typeof format === "boolean") return [];
      const described = typeof format === "object" && "validate" in format;
      const check: unknown = described ? format.validate : format;
      const type = (described && format.type) || "string";
      const passes: FormatCheck =
        check instanceof RegExp
          ? (value) => check.test(String(value))
          : (value) => typeof check === "function" && check(value) === true;
      return [[name, (value) => typeof value !== type || passes(value)]];
    },
  ),
);

/** Formats that ajv-formats does not know describe a value and never refuse one. */
export function isCheckedFormat(format: string): boolean {
  return Object.hasOwn(formatChecks, format);
}

export function fitsFormat(value: unknown, format: string): boolean {
  return own(formatChecks, format)?.(value) ?? true;
}
