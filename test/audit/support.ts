import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundleOf } from '../../src/audit/bundle-of.ts';
import { openForRecording } from '../../src/ledger/ledger.ts';
import { openDatabase } from '../../src/ledger/sqlite/database.ts';
import { tempDir, workspace } from '../support/cli.ts';

/** A workspace whose default ledger `fill` has written. `made` is what `fill` returned. */
export async function recorded(fill, files = {}) {
  const space = workspace(files);
  const options = { location: space.ledger, home: space.home };
  const write = async (more) => {
    const ledger = await openForRecording(options);
    try {
      return await more(ledger);
    } finally {
      await ledger.close();
    }
  };
  const made = await write(fill);
  const key = await write(async (ledger) => (await ledger.view()).control.key.text);
  /** For someone who has only the public key. */
  const stranger = { env: { VOUCHLOG_HOME: tempDir(), VOUCHLOG_TRUSTED_KEY: key } };
  return { ...space, options, made, key, stranger, record: write };
}

export async function bundleText(ledger, options = {}) {
  let text = '';
  for await (const chunk of (await bundleOf(ledger, options)).chunks) text += chunk;
  return text;
}

export function saved(text, name = 'audit.bundle') {
  const path = join(tempDir(), name);
  writeFileSync(path, text);
  return path;
}

/** Edits a ledger as someone with the file, but not the key, would. */
export function tamper(path, sql) {
  const db = openDatabase(path);
  db.exec(`drop trigger if exists events_no_update; drop trigger if exists events_no_delete; ${sql}`);
  db.close();
}
