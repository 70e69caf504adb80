import { schemaSql } from '../../../migrations/index.ts';
import { sqliteFlavour } from '../../../migrations/sqlite-flavour.ts';
import { VouchlogError } from '../../errors.ts';
import { Connection } from '../../ledger/sqlite/connection.ts';
import { openDatabase } from '../../ledger/sqlite/database.ts';
import type { Store } from '../../ledger/store.ts';

/**
 * A ledger's tables and views, filled from a bundle. SQLite keeps a nameless database in memory until it grows, and
 * then in a file that is already unlinked, so memory stays flat and no content outlives the process.
 */
export class BundleStore extends Connection implements Store {
  readonly flavour = sqliteFlavour;
  readonly location: string;

  private constructor(location: string) {
    super(openDatabase(''));
    this.location = location;
  }

  static async empty(location: string): Promise<BundleStore> {
    const store = new BundleStore(location);
    store.db.pragma('journal_mode = memory');
    store.run('begin');
    for (const statement of await schemaSql({ ...sqliteFlavour, guards: [] })) store.db.exec(statement);
    return store;
  }

  freeze(): void {
    this.run('commit');
    this.db.pragma('query_only = on');
  }

  readonly #refuse = async (): Promise<never> => {
    throw new VouchlogError('ledger-unavailable', `${this.location} is a bundle, and this needs a ledger.`);
  };
  readonly write = this.#refuse;
  readonly snapshot = this.#refuse;
  readonly purge = this.#refuse;
  readonly checkSchema = this.#refuse;
  readonly checkStorage = this.#refuse;
  readonly copyToFile = this.#refuse;
  readonly supersede = this.#refuse;
  readonly restoreSchema = this.#refuse;

  async close(): Promise<void> {
    this.db.close();
  }
}
