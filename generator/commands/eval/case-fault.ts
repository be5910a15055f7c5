/** Why a case cannot be scored in this project. It becomes a problem at the case's line. */
export class CaseFault extends Error {
  constructor(
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}
