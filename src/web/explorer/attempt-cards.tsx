import type { JSX } from 'preact';
import type { AttemptView, OneRun } from '../views.ts';
import { duration, number, plural } from './format.ts';
import { Card, Fact, Hash, Mark, Meter, Table, type Tone } from './parts.tsx';
import { useSession } from './source.ts';
import { useWindow } from './use-window.tsx';

function result({ ended, accepted }: AttemptView): [Tone, string] {
  if (accepted) return ['good', 'accepted'];
  if (!ended) return ['idle', 'no end recorded'];
  if (ended.result !== 'answered') return ['warn', ended.result];
  return ['warn', ended.status === 200 ? 'not accepted' : `HTTP ${ended.status}`];
}

export function Attempts({ view: { attempts, authorization, spentMs } }: OneRun): JSX.Element | null {
  const [shown, rest] = useWindow([...attempts.entries()], 10);
  if (!authorization || !('lifecycle' in authorization)) return null;
  const { requestSeconds, totalSeconds, maxRequests } = authorization.lifecycle;
  const allowed = requestSeconds * 1000;
  const used = `${number(attempts.length)} of ${plural(maxRequests, 'attempt')}`;
  return (
    <Card title="Attempts" aside={`${used}; ${duration(spentMs)} of ${duration(totalSeconds * 1000)}`}>
      <Table head={['Request', 'Result', 'Completion', `Deadline ${duration(allowed)}`, 'Took#']}>
        {shown.map(([index, attempt]) => {
          const { started, ended } = attempt;
          const [tone, words] = result(attempt);
          const took = ended && ended.spentMs - started.spentMs;
          return (
            <tr key={index}>
              <td class="unbroken">
                {started.request + 1}{' '}
                <span class="soft">
                  <Hash of={started.sha256} short />
                </span>
              </td>
              <td>
                <Mark tone={tone}>{words}</Mark>
              </td>
              <td>{ended?.completion ?? 'unconfirmed'}</td>
              <td class="gauge">
                {took !== null && <Meter share={took / allowed} tone={attempt.accepted ? 'info' : 'warn'} />}
              </td>
              <td class="figure">{took === null ? 'unknown' : duration(took)}</td>
            </tr>
          );
        })}
      </Table>
      {rest}
    </Card>
  );
}

export function Checkpoint({ view: { checkpoint, receipt } }: OneRun): JSX.Element | null {
  const { report } = useSession().source;
  if (!checkpoint || (receipt.final && checkpoint.total === 0)) return null;
  const { obstacle, done, total } = checkpoint;
  return (
    <Card title="Checkpoint" aside={report && !receipt.final && 'When this report was written'}>
      <dl class="pairs">
        <Fact name="Answered">
          {number(done)} of {plural(total, 'request')}
        </Fact>
        <Fact name="Resumable">
          {receipt.final ? 'No: the run is closed.' : (obstacle ?? 'Yes, with the same controls.')}
        </Fact>
        {receipt.stops.length > 0 && (
          <Fact name="Stops">{receipt.stops.map(({ code, message }) => `${code}: ${message}`).join('\n')}</Fact>
        )}
      </dl>
    </Card>
  );
}
