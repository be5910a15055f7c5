// The checks that precompiled validators and the runtime share, so that the two cannot disagree.
import { fullFormats } from "ajv-formats/dist/formats.js";
import { canonicalJson, own } from "../core/json.js";

/** Real tool lists hold patterns such as `^a\-b$` that are valid only without the `u` flag. */
export function compilePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "u");
  } catch {
    return new RegExp(pattern);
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

/** Linear in the size of the array, where comparing each pair would be quadratic. */
export function hasUniqueItems(items: readonly unknown[]): boolean {
  return new Set(items.map(canonicalJson)).size === items.length;
}

type FormatCheck = (value: unknown) => boolean;

const formatChecks: Record<string, FormatCheck> = Object.fromEntries(
  Object.entries(fullFormats).flatMap(([name, format]): [string, FormatCheck][] => {
    if (typeof format === "boolean") return [];
    const described = typeof format === "object" && "validate" in format;
    const check: unknown = described ? format.validate : format;
    const type = (described && format.type) || "string";
    const passes: FormatCheck =
      check instanceof RegExp
        ? (value) => check.test(String(value))
        : (value) => typeof check === "function" && check(value) === true;
    return [[name, (value) => typeof value !== type || passes(value)]];
  }),
);

/** Formats that ajv-formats does not know describe a value and never refuse one. */
export function isCheckedFormat(format: string): boolean {
  return Object.hasOwn(formatChecks, format);
}

export function fitsFormat(value: unknown, format: string): boolean {
  return own(formatChecks, format)?.(value) ?? true;
}
