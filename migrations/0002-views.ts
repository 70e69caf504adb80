import { type Kysely, sql } from 'kysely';
import type { Flavour } from './flavour.ts';

const flag = (condition: string): string => `case when ${condition} then 1 else 0 end`;

/** Plain SQL in the words that both dialects share, so that the views also work in `sqlite3` and `psql`. */
function viewsIn(flavour: Flavour): Record<string, string> {
  const text = (event: string, path: string): string => flavour.text(`${event}.body`, `data.${path}`);
  const integer = (event: string, path: string): string => flavour.integer(`${event}.body`, `data.${path}`);
  const timeOf = (event: string): string => flavour.text(`${event}.body`, 'time');
  const place = `substr(e.stream, 5) as run, e.seq, ${timeOf('e')} as "time"`;
  const inRun = (type: string): string => `e.type = '${type}' and substr(e.stream, 1, 4) = 'run/'`;
  const approval =
    "left join events a on a.stream = e.stream and a.version = 2 and a.type = 'authorization.recorded@1'";
  const ofRun = (alias: string, type: string): string =>
    `${alias}.stream = 'run/' || r.run and ${alias}.type = '${type}'`;
  const findings = (severity: string): string =>
    `(select sum(${integer('x', `assessment.findings.${severity}`)}) from events x where ${ofRun('x', 'reply.accepted@1')}) as ${severity}`;

  return {
    runs: `select run, kind, outcome, started_at, ended_at, model, digest, authorization_id, approved_by, refusal, labels, seq
      from run_rows`,

    attempts: `select ${place},
      ${integer('e', 'request')} as request, ${text('e', 'route')} as route,
      ${text('e', 'sha256')} as sha256, ${integer('e', 'bytes')} as bytes,
      ${['num_gpu', 'num_thread', 'num_ctx', 'num_predict'].map((name) => `${integer('e', `options.${name}`)} as ${name}`).join(', ')},
      ${text('a', 'document.model.digest')} as approved_digest,
      (select ${text('o', 'digest')} from events o
        where o.stream = e.stream and o.version < e.version and o.type = 'identity.observed@1'
        order by o.version desc limit 1) as observed_digest,
      ${timeOf('n')} as ended_at, ${text('n', 'result')} as result, ${integer('n', 'status')} as status,
      coalesce(${text('n', 'completion')}, 'unconfirmed') as completion,
      ${text('n', 'reply.sha256')} as reply_sha256, ${integer('n', 'released')} as released
      from events e ${approval}
      left join events n on n.stream = e.stream and n.version = e.version + 1 and n.type = 'attempt.ended@1'
      where ${inRun('attempt.started@1')}`,

    identity_observations: `select ${place},
      ${text('e', 'stage')} as stage, ${text('e', 'status')} as status,
      ${text('e', 'tag')} as tag, ${text('e', 'digest')} as digest,
      ${text('e', 'modifiedAt')} as modified_at, ${text('e', 'residency')} as residency,
      ${text('a', 'document.model.tag')} as approved_tag, ${text('a', 'document.model.digest')} as approved_digest,
      ${flag(`${text('e', 'digest')} = ${text('a', 'document.model.digest')}`)} as digest_matches
      from events e ${approval}
      where ${inRun('identity.observed@1')}`,

    refusals: `select ${place},
      ${text('e', 'code')} as code, ${text('e', 'stage')} as stage, ${text('e', 'message')} as message,
      ${text('e', 'resume.run')} as resumed_run
      from events e where ${inRun('run.refused@1')}`,

    // Only the rulebook knows whether a verdict stands, so the outcome comes from the projection.
    verdicts: `select r.run, r.kind, r.outcome, r.started_at, r.model, r.digest,
      ${['blocking', 'warning', 'info'].map(findings).join(',\n')},
      ${['task', 'seed', 'agent', 'suite'].map((name) => `${text('s', name)} as ${name}`).join(', ')},
      ${integer('j', 'workloadValid')} as workload_valid, ${integer('j', 'stateCorrect')} as state_correct,
      ${integer('j', 'actionsCorrect')} as actions_correct, ${integer('j', 'taskCompleted')} as task_completed
      from run_rows r
      left join events s on r.kind = 'task' and ${ofRun('s', 'episode.started@1')}
      left join events j on r.kind = 'task' and ${ofRun('j', 'oracle.judged@1')}
      where r.outcome in ('passed', 'failed', 'inconclusive', 'invalid')`,

    suites: `select substr(e.stream, 7) as suite, e.seq, ${timeOf('e')} as "time",
      ${text('e', 'task')} as task, ${text('e', 'agent')} as agent, ${integer('e', 'planned')} as planned
      from events e where e.stream > 'suite/' and e.stream < 'suite0' and e.type = 'suite.planned@1'`,

    revocations: `select ${text('e', 'authorization')} as authorization_id, e.seq,
      coalesce(${text('e', 'since')}, ${timeOf('e')}) as "time",
      ${text('e', 'by')} as revoked_by, ${text('e', 'reason')} as reason
      from events e where e.stream = 'vouchlog/control' and e.type = 'authorization.revoked@1'`,

    authorizations: `select ${place},
      ${text('e', 'id')} as authorization_id, ${text('e', 'document.approvedBy')} as approved_by,
      ${text('e', 'document.expiresAt')} as expires_at,
      ${flag(`not exists (select 1 from events x where x.stream = e.stream and x.type = 'run.refused@1'
        and ${text('x', 'code')} in ('authorization-expired', 'authorization-revoked'))`)} as in_force,
      (select min(v."time") from revocations v where v.authorization_id = ${text('e', 'id')}) as revoked_at,
      ${text('e', 'document.model.tag')} as model, ${text('e', 'document.model.digest')} as digest,
      ${integer('e', 'document.execution.threads')} as threads, ${text('e', 'document.disclosure.retain')} as retain,
      ${text('e', 'document')} as document
      from events e where ${inRun('authorization.recorded@1')}`,

    erasures: `select substr(e.stream, 9) as run, e.seq, ${timeOf('e')} as "time",
      ${text('e', 'by')} as erased_by, ${text('e', 'reason')} as reason, ${integer('e', 'throughVersion')} as through_version
      from events e where e.stream > 'erasure/' and e.stream < 'erasure0'`,

    evidence: `select ${place},
      ${flavour.text('f.value', 'path')} as path, ${flavour.text('f.value', 'sha256')} as sha256,
      ${flavour.integer('f.value', 'bytes')} as bytes,
      case when ${text('a', 'document.disclosure.retain')} <> 'content' then 'never-kept'
        when exists (select 1 from events x where x.stream = 'erasure/' || substr(e.stream, 5)
          and ${integer('x', 'throughVersion')} >= e.version) then 'erased'
        else 'kept' end as content
      from events e ${approval}, ${flavour.elements('e.body', 'data.files', 'f')}
      where ${inRun('evidence.listed@1')}`,
  };
}

export async function up(db: Kysely<unknown>, flavour: Flavour): Promise<void> {
  // A ledger's views are compared with these as text, so the layout of this file must not show in them.
  for (const [name, select] of Object.entries(viewsIn(flavour)))
    await db.schema
      .createView(name)
      .as(sql.raw(select.replace(/\s+/g, ' ')))
      .execute();
}
