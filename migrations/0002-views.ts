import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createView('runs')
    .as(
      sql`select run, kind, outcome, started_at, ended_at, model, digest, authorization_id, approved_by, refusal, labels, seq from run_rows`,
    )
    .execute();
}
