// Beyond 2^53 a JavaScript number skips integers, so an id there can silently become another id.

/** A number with no more digits than this before its final zeros, such as 5e18, is no rounded id. */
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
