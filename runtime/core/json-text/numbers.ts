// Beyond 2^53 a JavaScript number skips integers, so an id there can silently become another id.

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

const MAY_BE_LARGE = /[:,[]\s*-?(?:\d{16}|[\d.]+[eE])/;

/** A rounded id all but never ends in so many zeros that only this many digits are left. */
const ROUND_NUMBER_DIGITS = 10;

export function isInSafeRange(value: number): boolean {
  return value <= Number.MAX_SAFE_INTEGER && value >= -Number.MAX_SAFE_INTEGER;
}

/** Whether the number that a JSON literal parses to is written with the same digits again. */
export function keepsDigits(literal: string): boolean {
  const value = Number(literal);
  if (!Number.isFinite(value) || digitsOf(literal) !== digitsOf(String(value))) return false;
  return isInSafeRange(value) || /[.eE]/.test(literal) || BigInt(literal) === BigInt(value);
}

/** Valid JSON text in which each large number that parsing would change reads as Infinity. */
export function markRoundedNumbers(text: string): string {
  return text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') || isInSafeRange(Number(token)) || keepsDigits(token) ? token : "1e999",
  );
}

/** Parses a call or a recording. A number that would be rounded reads as Infinity, and so is refused. */
export function parseExactly(text: string): unknown {
  const parsed: unknown = JSON.parse(text);
  return MAY_BE_LARGE.test(text) ? JSON.parse(markRoundedNumbers(text)) : parsed;
}

/** For a number that someone else parsed, whose literal is gone. */
export function mayBeRounded(value: number): boolean {
  return !isInSafeRange(value) && digitsOf(String(value)).length > ROUND_NUMBER_DIGITS;
}

function digitsOf(literal: string): string {
  const digits = literal.replace(/[eE].*|[-.]/g, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end -= 1;
  return digits.slice(0, end).replace(/^0+/, "");
}
