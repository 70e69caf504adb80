import { selectSeal, updateSeal } from '../statements.ts';
import type { Insertion, Statement, Transaction } from '../store.ts';
import { type Command, commandOf, insertCommand } from './commands.ts';
import { ServerQueries } from './server-queries.ts';
import type { Session } from './session.ts';

const MAX_UNANSWERED = 8;

/**
 * A change is sent without waiting for its answer, so that a group's inserts and its COMMIT share one round trip. If
 * one fails the server refuses all that follow, and the next read, or the commit, throws that first failure.
 */
export class ServerTransaction extends ServerQueries implements Transaction {
  undisturbed: boolean | Promise<boolean> = false;
  /** The seal that this transaction wrote. */
  note: string | undefined;
  readonly #session: Session;
  #unanswered: Promise<unknown>[] = [];
  #seal: Promise<unknown[]> | undefined;

  constructor(session: Session, schema: string) {
    super(schema);
    this.#session = session;
  }

  /** Commits if `work` resolves. */
  async run<T>(begin: string, work: () => Promise<T>): Promise<T> {
    this.post({ text: begin });
    try {
      const result = await work();
      await this.send({ text: 'commit' });
      return result;
    } catch (error) {
      if (!this.#session.lost) await this.#session.send({ text: 'rollback' }).catch(() => {});
      throw error;
    }
  }

  /** A read whose failure leaves the transaction usable. */
  async attempt<Row>(command: Command): Promise<Row[]> {
    await this.send({ text: 'savepoint attempt' });
    return this.#session.send<Row>(command).finally(() => this.send({ text: 'rollback to attempt; release attempt' }));
  }

  post<Row>(command: Command, timeoutMs?: number): Promise<Row[]> {
    const answer = this.#session.send<Row>(command, timeoutMs);
    answer.catch(() => {});
    this.#unanswered.push(answer);
    return answer;
  }

  /** A failure stays at the head of the list, so that no later COMMIT, which the server turns into ROLLBACK, seems to succeed. */
  async #settle(): Promise<void> {
    const answers = [...this.#unanswered];
    for (const answer of answers) await answer;
    this.#unanswered = this.#unanswered.filter((answer) => !answers.includes(answer));
  }

  async send<Row>(command: Command, timeoutMs?: number): Promise<Row[]> {
    const answer = this.post<Row>(command, timeoutMs);
    await this.#settle();
    return answer;
  }

  /** The seal is read with the lock, and read again only after a change. */
  override select<P extends readonly unknown[], Row>(statement: Statement<P, Row>, ...parameters: P): Promise<Row[]> {
    if (!Object.is(statement, selectSeal)) return super.select(statement, ...parameters);
    this.#seal ??= super.select(selectSeal);
    return this.#seal as Promise<Row[]>;
  }

  async #change(command: Command): Promise<void> {
    this.#seal = undefined;
    if (this.#unanswered.length >= MAX_UNANSWERED) await this.#settle();
    this.post(command);
  }

  execute<P extends readonly unknown[]>(statement: Statement<P>, ...parameters: P): Promise<void> {
    if (Object.is(statement, updateSeal)) this.note = parameters[0] as string;
    return this.#change(commandOf(statement, parameters));
  }

  async insert<Row extends readonly unknown[]>(insertion: Insertion<Row>, rows: readonly Row[]): Promise<void> {
    if (rows.length > 0) await this.#change(insertCommand(insertion, rows));
  }
}
