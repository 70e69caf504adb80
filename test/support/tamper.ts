import Database from 'better-sqlite3';
import { checksumOf } from '../../src/ledger/leaf.ts';
import { Frontier, leafHash } from '../../src/proof/merkle.ts';
import { parseSeal, signSeal } from '../../src/proof/seal.ts';

/** Works on a ledger file as its owner could: with the triggers off, and put back afterwards. */
export function tamper(file: string, change: string | ((db: Database.Database) => void)) {
  const db = new Database(file);
  const triggers: any[] = db.prepare("select name, sql from sqlite_schema where type = 'trigger'").all();
  for (const { name } of triggers) db.exec(`drop trigger ${name}`);
  if (typeof change === 'string') db.exec(change);
  else change(db);
  for (const { sql } of triggers) db.exec(sql);
  db.close();
}

export function renewChecksums(db: Database.Database) {
  db.function('checksum_of', (seq: number, body: string) => checksumOf(seq, leafHash(body)));
  db.exec('update events set checksum = checksum_of(seq, body)');
}

/** Builds the tree over whatever rows there are now, and seals it with `key`. */
export function reseal(file: string, key, controlSeq?: number) {
  tamper(file, (db) => {
    const old = parseSeal(db.prepare('select note from seal').pluck().get());
    const frontier = new Frontier();
    db.exec('delete from tree_nodes');
    renewChecksums(db);
    const insert = db.prepare('insert into tree_nodes values (?, ?)');
    for (const body of db.prepare('select body from events order by seq').pluck().all())
      frontier.append(
        leafHash(body),
        0,
        (end, level, hash) => level >= 4 && insert.run(end * 64 + level, Buffer.from(hash, 'hex')),
      );
    db.prepare('update seal set note = ?').run(signSeal(old.origin, frontier, controlSeq ?? old.controlSeq, key).note);
  });
}

export function rowsOf(file: string, sql: string): any[] {
  const db = new Database(file, { readonly: true });
  try {
    return db.prepare(sql).all();
  } finally {
    db.close();
  }
}
