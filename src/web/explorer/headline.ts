import { tally } from '../../run/narrate.ts';
import type { Receipt } from '../../run/receipt-schema.ts';
import { plural } from './format.ts';

/** A receipt's outcome in one sentence, and what stands behind it in another. */
export function headline(receipt: Receipt): [sentence: string, detail: string] {
  const { outcome, refusal, task, config, assessment, gateway, requests, evidence, stops } = receipt;
  const attempts = requests.reduce((sum, request) => sum + request.attempts, 0);
  if (refusal) {
    const when = attempts === 0 ? 'before anything was sent to a model' : `after ${plural(attempts, 'attempt')}`;
    return [`Refused as ${refusal.code}, ${when}`, refusal.message];
  }
  if (outcome === 'incomplete') {
    const open = 'It is still going, or it was cut off.';
    return ['This run has no verdict', stops.at(-1)?.message ?? (receipt.final ? 'It was closed early.' : open)];
  }
  if (outcome === 'invalid') return ['The workload was faulty', 'That is not charged to the agent, and never passes.'];
  if (task) {
    const sentence = `The ${task.agent} agent ${outcome} the task “${task.task}”`;
    return [sentence, `The oracle judged this from the recorded frames and clicks of seed ${task.seed}.`];
  }
  if (gateway) return [`The approved model answered a call to ${gateway.route}`, 'A gateway call has no verdict.'];
  if (!assessment) {
    const detail = `It has ${plural(config?.errors ?? 0, 'error')}, so no model was asked.`;
    return ['The configuration does not fit its schema', detail];
  }
  const verdict = { pass: 'passed', fail: 'failed', inconclusive: 'reached no verdict on' }[assessment.verdict];
  const subject = config ? 'the configuration against ' : receipt.diff ? 'a change to ' : '';
  return [
    `The approved model ${verdict} ${subject}${plural(evidence.files.length, 'file')}`,
    `Findings: ${tally(assessment.findings)}, from ${plural(requests.length, 'request')}.`,
  ];
}
