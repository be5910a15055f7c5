/** Something for the user to fix: where, what, and what to do next. */
export type Problem = {
  /** A permanent kebab-case id. */
  code: string;
  file: string;
  line?: number;
  column?: number;
  /** Keys from the file's default export (or JSON root) down to the fault; becomes `line`. */
  at?: (string | number)[];
  message: string;
  remedy: string;
  /** The input could not be read or the usage is wrong, as opposed to a finding about it. */
  unreadable?: boolean;
};

/** Problems fail a command; warnings are only mentioned. */
export type Findings = { problems: Problem[]; warnings: Problem[] };

/** Stops a command with everything that was found. */
export class ProblemsError extends Error {
  constructor(readonly problems: Problem[]) {
    super(problems.map(({ file, message }) => `${file}: ${message}`).join("\n"));
  }
}

export function stopOn(problems: Problem[]): void {
  if (problems.length > 0) throw new ProblemsError(problems);
}

/** The error for input that cannot be read, or for wrong usage. The command exits with 2. */
export function inputError(problem: Problem): ProblemsError {
  return new ProblemsError([{ ...problem, unreadable: true }]);
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** Runs `work`; if it stops with problems, adds them to `problems` and gives `undefined`. */
export function collecting<T>(problems: Problem[], work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof ProblemsError)) throw error;
    problems.push(...error.problems);
    return undefined;
  }
}
