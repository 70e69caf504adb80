import align from 'text-table';
import type { ReviewPlan } from '../../review/plan-review.ts';
import { counted } from '../../run/narrate.ts';
import { inline, print } from '../output.ts';
import { describeFinding, describeShown } from './describe.ts';

export function printPlan(plan: ReviewPlan): Promise<boolean> {
  const { files, omissions, requests, diff, violations, refusal } = plan;
  const { maxRequests, totalSeconds } = plan.limits;
  const table = (heading: string, rows: string[][]): string[] =>
    rows.length === 0 ? [] : [`${heading}\n${align(rows.map((row) => ['', ...row]))}`];
  const limits = [
    [
      'lifecycle.maxRequests',
      `${maxRequests.approved} approved`,
      `${maxRequests.needed} needed, ${maxRequests.worstCase} with every retry`,
    ],
    [
      'lifecycle.totalSeconds',
      `${totalSeconds.approved} approved`,
      `${totalSeconds.worstCase} if every request took its whole deadline`,
    ],
  ];
  const parts = [
    ...(diff ? [`The change from ${diff.base} to ${diff.head}`] : []),
    ...table(
      counted(files.length, 'file'),
      files.map(({ path, bytes, deleted }) => [
        counted(bytes, 'byte'),
        `${inline(path)}${deleted ? ' (deleted)' : ''}`,
      ]),
    ),
    ...table(
      `${omissions.length} left out`,
      omissions.map(({ path, reason }) => [reason, inline(path)]),
    ),
    ...table(
      counted(requests.length, 'request'),
      requests.map(({ shown }, index) => [`${index + 1}`, describeShown(shown, shown.length)]),
    ),
    ...table('Limits', requests.length > 0 ? limits : []),
    ...table(
      'The candidate breaks its schema',
      violations.map((violation) => [describeFinding(violation)]),
    ),
    ...(refusal ? [`A run would be refused as ${refusal.code}. ${inline(refusal.message)}`] : []),
    'Nothing was sent or recorded.',
  ];
  return print(parts.join('\n\n'));
}
