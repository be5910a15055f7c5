// Reads the unit of a number from its name and its description. No schema keyword holds a unit, so
// this is a guess: it is used to ask the author a question, and never to convert a value.

/** Each unit, with a pattern for the words that spell it. Text is matched in lower case. */
const SPELLINGS: Record<string, Record<string, string>> = {
  money: {
    dollars: "dollars?|usd|\\$",
    euros: "euros?|eur|€",
    pounds: "pounds|gbp|£",
    yen: "yen|jpy",
    rupees: "rupees?|inr",
    ether: "ether|eth",
    gwei: "gwei",
    wei: "wei",
    bitcoin: "bitcoins?|btc",
    satoshis: "satoshis?|sats",
    "major units": "(?:major|whole) (?:currency )?units?",
    cents: "cents?|¢|pence|pennies|paise|centavos|(?:minor|smallest) (?:currency )?units?",
    mills: "mills|milli-?(?:dollars?|euros?|units?)",
    millicents: "milli-?cents?",
    micros: "micros|micro-?(?:dollars?|usd|euros?|units?)",
    microcents: "micro-?cents?",
  },
  time: {
    nanoseconds: "nanoseconds?|nanos|ns",
    microseconds: "microseconds?|usecs?|µs",
    milliseconds: "milliseconds?|millisecs?|millis|msecs?|ms",
    seconds: "seconds?|secs?|s",
    minutes: "minutes?|mins?",
    hours: "hours?|hrs?|h",
    days: "days?",
    weeks: "weeks?",
    months: "months?",
    years: "years?",
    "story points": "story points?",
  },
  size: {
    bits: "bits",
    bytes: "bytes?",
    kilobytes: "kilobytes?|kb",
    kibibytes: "kibibytes?|kib",
    megabytes: "megabytes?|mb",
    mebibytes: "mebibytes?|mib",
    gigabytes: "gigabytes?|gb",
    gibibytes: "gibibytes?|gib",
    terabytes: "terabytes?|tb",
    tebibytes: "tebibytes?|tib",
    characters: "characters|chars",
    tokens: "tokens",
    lines: "lines",
  },
  length: {
    pixels: "pixels|px",
    millimetres: "millimet(?:re|er)s|mm",
    centimetres: "centimet(?:re|er)s|cm",
    metres: "met(?:re|er)s|m",
    kilometres: "kilomet(?:re|er)s|km",
    inches: "inches",
    feet: "feet|ft",
    miles: "miles",
  },
  weight: {
    milligrams: "milligrams|mg",
    tonnes: "tonnes|tons",
    grams: "grams",
    kilograms: "kilograms|kg",
    ounces: "ounces|oz",
    lbs: "lbs",
  },
  share: {
    percent: "percent(?:age)?|pct|%",
    "basis points": "basis points?|bps",
    "a fraction": "fraction|ratio|proportion",
  },
  bandwidth: { Kbps: "kbps", Mbps: "mbps", Gbps: "gbps" },
  processors: { cores: "cores|vcpus?", millicores: "millicores|millicpus?" },
  temperature: { Celsius: "celsius|°c", Fahrenheit: "fahrenheit|°f", kelvins: "kelvins?" },
  angle: { degrees: "degrees(?! (?:celsius|fahrenheit|kelvin))", radians: "radians" },
};

const UNITS = Object.entries(SPELLINGS).flatMap(([measure, units]) =>
  Object.entries(units).map(([unit, words]) => {
    return { measure, unit, words: new RegExp(`^(?:${words})$`) };
  }),
);
const ANY_UNIT = Object.values(SPELLINGS).flatMap(Object.values).join("|");
const MENTION = new RegExp(`(?<![\\p{L}'’_])(?:${ANY_UNIT})(?![\\p{L}_])`, "gu");

/** What comes just before a unit that is the number's own: "in whole cents", "(ms)", "per hour". */
const INTRODUCTION =
  /(?:^|\b(?:in|per|as|number of|how many) |\bunits?: |\()(?:(?:the|whole|us|unix|epoch|integer|currency's) )*$/;
/** A multiple or a part of a unit is another unit: "in thousands of dollars", "tenths of a second". */
const SCALE = /\b((?:ten|hundred|thousand|million|billion)(?:th)?s of )(?:an? )?(?:us )?$/;
/** A unit after a number belongs to an example or a limit: "at most 5 minutes". */
const QUANTITY = /(?:\d|\b(?:an?|one|two|three|ten|few|not|not in|than))[ -]?$/;
/** Also ordinary words: "the second page", "day of the month", `min_price`. */
const AMBIGUOUS = /^(?:second|minute|min|hour|day|week|month|year|byte|s|h|m|ns|%|\$)$/;
/** These say what the number is, so a name that gains or loses one is no sign of a change. */
const COUNTS = new Set(["characters", "tokens", "lines", "cores", "a fraction"]);

/** The units that a field's name and its description give. A description may give several. */
export type Units = { named: string[]; described: string[] };

export function unitsOf(name: string, description: string): Units {
  return { named: unitsInName(name), described: unitsInText(description) };
}

/**
 * The unit before and after, where they seem to differ. A description that first states a unit only
 * clarifies; a name that gains or loses one, with nothing else to go by, is a change.
 */
export function unitChange(older: Units, newer: Units): [from: string, to: string] | undefined {
  const [before, after] = [mainUnits(older), mainUnits(newer)];
  const pairs: [string[], string[]][] = [
    [before, after],
    [older.described, newer.described],
  ];
  for (const [[from, ...moreFrom], [to, ...moreTo]] of pairs) {
    if (from === undefined || to === undefined) continue;
    const isShared = [from, ...moreFrom].some((unit) => [to, ...moreTo].includes(unit));
    // "Days" after "bytes" is a sign of misread text, not of a new unit.
    if (!isShared && measureOf(from) === measureOf(to)) return [from, to];
  }
  const [lone] = [...older.named, ...newer.named];
  if (lone === undefined || COUNTS.has(lone) || (before.length > 0 && after.length > 0)) return;
  return [before[0] ?? "no stated unit", after[0] ?? "no stated unit"];
}

/** For text that speaks of several numbers: a unit that gave way to another of the same measure. */
export function replacedUnit(
  older: string[],
  newer: string[],
): [from: string, to: string] | undefined {
  for (const from of older.filter((unit) => !newer.includes(unit))) {
    const to = newer.find((unit) => measureOf(unit) === measureOf(from));
    if (to !== undefined) return [from, to];
  }
  return undefined;
}

function mainUnits({ named, described }: Units): string[] {
  return named.length > 0 ? named : described;
}

/** The last unit in the name, so that `amount_usd_cents` is in cents. */
function unitsInName(name: string): string[] {
  const words = name
    .replace(/([KMGT])iB/g, "_$1ib")
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1_$2")
    .toLowerCase()
    .split(/[^\p{L}]+/u);
  const isUnit = (word: string, index: number): boolean =>
    !AMBIGUOUS.test(word) ||
    /^(?:per|in)$/.test(words[index - 1] ?? "") ||
    (index > 0 && index === words.length - 1 && /^(?:s|h|ns)$/.test(word)) ||
    (word === "min" && /^(?:timeout|duration|interval|delay|ttl)$/.test(words[index - 1] ?? ""));
  return words.filter(isUnit).flatMap(unitSpelled).slice(-1);
}

/** The first unit that the text introduces as the number's own; failing that, any it mentions. */
function unitsInText(description: string): string[] {
  // The "mm" of a date is no unit, and "USD cents" are cents.
  const text = description
    .slice(0, 2000)
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/\b(?:yyyy|dd|hh)[-/:]mm\b|\bmm[-/:](?:dd|ss)\b/g, "")
    .replace(/\b(?:usd|eur|gbp|euro|dollar) (?=cents|pence|minor|micros)/g, "");
  const mentioned: string[] = [];
  for (const { 0: word, index } of text.matchAll(MENTION)) {
    const [before, after] = [
      text.slice(Math.max(0, index - 40), index),
      text.slice(index + word.length),
    ];
    const scale = SCALE.exec(before);
    if (scale && INTRODUCTION.test(before.slice(0, scale.index)))
      return unitSpelled(word).map((unit) => `${scale[1]}${unit}`);
    if (QUANTITY.test(before) || /^\d/.test(after)) continue;
    const isClear = !AMBIGUOUS.test(word);
    const standsAlone =
      /\bper $/.test(before) || (/(?:\bin | \()$/.test(before) && /^(?:[).,;]|$)/.test(after));
    if (isClear ? INTRODUCTION.test(before) : standsAlone) return unitSpelled(word);
    if (isClear) mentioned.push(...unitSpelled(word));
  }
  const isUnixTime = /\b(?:unix|posix|epoch) time/.test(text);
  return mentioned.length === 0 && isUnixTime ? ["seconds"] : mentioned;
}

function measureOf(name: string): string | undefined {
  return UNITS.find(({ unit }) => unit === name.split(" of ").at(-1))?.measure;
}

function unitSpelled(word: string): string[] {
  return UNITS.filter(({ words }) => words.test(word)).map(({ unit }) => unit);
}
