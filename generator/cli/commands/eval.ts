import { InvalidArgumentError, Option, type Command } from "commander";
import { setOwn } from "../../../runtime/core/json.js";
import { grouped, plural, printable } from "../../../runtime/core/text.js";
import { SECOND } from "../../../runtime/core/time.js";
import { ToolpinError } from "../../../runtime/core/toolpin-error.js";
import { evaluate, type EvalOptions, type Forecast } from "../../commands/eval/eval.js";
import type { ListOptions, PinChanges } from "../../commands/eval/lists.js";
import { evalMarkdown } from "../../commands/eval/report/markdown.js";
import { evalText } from "../../commands/eval/report/text.js";
import { DEFAULT_MARGIN } from "../../commands/eval/statistics/index.js";
import { newCommand, report, showProgress, type CommonOptions, type Report } from "../report.js";
import { secondsUpTo } from "../seconds.js";

type Options = CommonOptions &
  ListOptions & {
    url?: string;
    model?: string;
    apiKeyEnv?: string;
    module?: string;
    trials: number;
    margin: number;
    concurrency: number;
    temperature?: number;
    maxTokens?: number;
    timeout?: number;
    cache: string | false;
    format: "text" | "markdown" | "json";
  };

const MOST_TRIALS = 1000;

export const command: Command = newCommand("eval", "measure what a change does to a model's calls")
  .argument("<cases>", "JSON Lines of { prompt or messages, expect }")
  .option("--url <base>", "the base URL of an OpenAI-compatible endpoint")
  .option("--model <name>", "the model to ask there")
  .option("--api-key-env <name>", "the variable that holds its key, if not TOOLPIN_API_KEY")
  .addOption(
    new Option("--module <file>", "or a file whose default export is an AI SDK model").conflicts([
      "url",
      "model",
      "apiKeyEnv",
    ]),
  )
  .option("--agent <name>", "start both lists from this agent's pins")
  .option("--baseline <tool@version,...>", "pins to lay over the published list", addPins)
  .option("--candidate <tool@version,...>", "pins to lay over the list with the drafts", addPins)
  .option("--trials <count>", "how often each arm is asked each case", parseTrials, 3)
  .option("--margin <share>", "the drop that no_worse rules out", parseMargin, DEFAULT_MARGIN)
  .option("--concurrency <count>", "how many requests may be open at once", parseNumber, 4)
  .option("--temperature <number>", "if not the provider's default", parseNumber)
  .option("--max-tokens <count>", "the most that one answer may take", parseNumber)
  .option("--timeout <seconds>", "how long to wait for one answer, up to 300", secondsUpTo(300))
  .option("--cache <folder>", "where answers are kept", "node_modules/.cache/toolpin/eval")
  .option("--no-cache", "ask for every answer anew, and keep none")
  .addOption(
    new Option("--format <format>", "how to print the result")
      .choices(["text", "markdown", "json"])
      .default("text"),
  )
  .action((file: string, options: Options) =>
    report({ json: options.json === true || options.format === "json" }, () => run(file, options)),
  );

async function run(file: string, options: Options): Promise<Report> {
  const found = await evaluate(process.cwd(), file, {
    ...options,
    model: modelOptions(options),
    onForecast: (forecast) => say(forecastLine(forecast)),
    onProgress: progressPrinter(),
  });
  const exitCode = found.verdict === "worse" ? 1 : found.unreliable === null ? 0 : 2;
  const text = (options.format === "markdown" ? evalMarkdown : evalText)(file, found);
  return { exitCode, text, json: { ok: exitCode === 0, ...found } };
}

function modelOptions(options: Options): EvalOptions["model"] {
  const { url, model, apiKeyEnv, module, concurrency, temperature, maxTokens, timeout, cache } =
    options;
  const settings = {
    concurrency,
    temperature,
    maxTokens,
    timeoutMs: timeout === undefined ? undefined : timeout * SECOND,
    cacheFolder: cache === false ? undefined : cache,
    onWait: (ms: number, reason: string) => {
      if (ms >= 5 * SECOND) say(`Waiting ${Math.round(ms / SECOND)} s: ${reason}`);
    },
  };
  if (module !== undefined) return { module, ...settings };
  if (url !== undefined && model !== undefined) return { url, model, apiKeyEnv, ...settings };
  const message =
    "Name the model with --url <base URL> and --model <name>, or with --module <file>. There is no default.";
  throw new ToolpinError("invalid_options", message);
}

function say(line: string): void {
  process.stderr.write(`${process.stderr.isTTY ? "\r\u001b[K" : ""}${printable(line)}\n`);
}

function forecastLine({ model, cases, trials, total, cached }: Forecast): string {
  const less = cached > 0 ? `, less ${grouped(cached)} in the cache` : "";
  return `Making ${plural(total - cached, "request")} to ${model} (${plural(cases, "case")} × ${plural(trials, "trial")} × 2 lists${less}), and one more for each answer that is refused.`;
}

/** A log cannot redraw a line, so it gets one for each tenth of the run, at most every few seconds. */
function progressPrinter(): EvalOptions["onProgress"] {
  let last = { tenth: 0, at: performance.now() };
  return ({ done, total, errors }) => {
    const failed = errors > 0 ? `, with ${plural(errors, "provider error")}` : "";
    const line = `Asked ${grouped(done)} of ${grouped(total)}${failed}`;
    if (process.stderr.isTTY) return showProgress(line);
    const now = { tenth: Math.floor((done * 10) / total), at: performance.now() };
    if (done < total && (now.tenth === last.tenth || now.at - last.at < 2 * SECOND)) return;
    last = now;
    say(line);
  };
}

function addPins(text: string, earlier: PinChanges = {}): PinChanges {
  const pins = { ...earlier };
  for (const each of text.split(",")) {
    const [, tool, version] = /^(.+)@(?:v?(\d+)|none)$/i.exec(each.trim()) ?? [];
    if (tool === undefined)
      throw new InvalidArgumentError("Write it like search_docs@2,get_order@none.");
    if (Object.hasOwn(pins, tool)) throw new InvalidArgumentError(`${tool} is pinned already.`);
    setOwn(pins, tool, version === undefined ? null : Number(version));
  }
  return pins;
}

function parseNumber(text: string): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new InvalidArgumentError("Give a number.");
  return Number(text);
}

function parseTrials(text: string): number {
  const count = Number(text);
  if (/^\d+$/.test(text) && count >= 1 && count <= MOST_TRIALS) return count;
  throw new InvalidArgumentError(`Give a whole number from 1 to ${grouped(MOST_TRIALS)}.`);
}

function parseMargin(text: string): number {
  const share = Number(text);
  if (share > 0 && share < 1) return share;
  throw new InvalidArgumentError("Give a share between 0 and 1, such as 0.05 for five points.");
}
