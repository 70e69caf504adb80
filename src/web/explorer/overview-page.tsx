import type { JSX } from 'preact';
import type { Overview } from '../views.ts';
import { number, plural, time } from './format.ts';
import { OutcomeChart } from './outcome-chart.tsx';
import { Awaited, Card, Fact, Hash, Mark, Meter, outcomeTones, Table } from './parts.tsx';
import { href } from './route.ts';
import { useOverview, useSession } from './source.ts';
import { useWindow } from './use-window.tsx';

export function OverviewPage(): JSX.Element {
  const { sound, verification } = useSession();
  const uncounted = verification.state === 'failed' ? 'No runs are shown.' : 'Counting the runs…';
  return (
    <div class={sound ? 'stack proven' : 'stack'}>
      <h1>Overview</h1>
      <Seal />
      <Awaited answer={useOverview()}>
        {(overview) => {
          if (!overview) return <p class="empty">{uncounted}</p>;
          return overview.runs === 0 ? <p class="empty">There are no runs.</p> : <Figures overview={overview} />;
        }}
      </Awaited>
    </div>
  );
}

function Seal(): JSX.Element {
  const { source, verification, sound } = useSession();
  const { state, seal, checkedAt, progress } = verification;
  const words = {
    pending: `Verifying every event against the seal: ${Math.floor((progress ?? 0) * 100)}%`,
    verified: 'Every event matched the signed seal, and every run kept the rules',
    failed: 'The ledger failed verification',
  };
  const tone = state === 'failed' ? 'bad' : sound ? 'good' : 'idle';
  return (
    <section class={`card verdict ${tone}`} aria-label="Verification">
      <h2 class="headline">
        <Mark tone={tone}>{words[state]}</Mark>
      </h2>
      {seal?.caveat && <p>This is a bundle. {seal.caveat}</p>}
      <dl class="facts">
        {seal && <Fact name="Size">{plural(seal.size, 'event')}</Fact>}
        {checkedAt && <Fact name="Checked (UTC)">{time(checkedAt)}</Fact>}
        {seal && (
          <Fact name="Origin">
            <code>{seal.origin}</code>
          </Fact>
        )}
        {source.location && (
          <Fact name="Read from">
            <code>{source.location}</code>
          </Fact>
        )}
      </dl>
      {seal && (
        <dl class="facts">
          <Fact name="Sealed by the trusted key">
            <code>{seal.key}</code>
          </Fact>
          <Fact name="Root hash">
            <Hash of={seal.root} />
          </Fact>
        </dl>
      )}
    </section>
  );
}

function Figures({ overview }: { readonly overview: Overview }): JSX.Element {
  const { sound } = useSession();
  const refusals = Object.entries(overview.refusals).sort(([, a], [, b]) => b - a);
  const [models, moreModels] = useWindow(overview.models, 12);
  return (
    <>
      <Card title="Outcomes over time" aside={sound ? 'By start time, UTC' : 'Not proven: counted from the index'}>
        <div class="tallies">
          <a href={href('runs')}>
            <strong>{number(overview.runs)}</strong> all runs
          </a>
          {Object.entries(outcomeTones).map(
            ([outcome, tone]) =>
              overview.outcomes[outcome] && (
                <a key={outcome} href={href('runs', { outcome })}>
                  <strong>{number(overview.outcomes[outcome])}</strong>
                  <span>
                    <span class={`swatch ${tone} ${outcome}`} /> {outcome}
                  </span>
                </a>
              ),
          )}
        </div>
        <OutcomeChart periods={overview.periods} />
      </Card>
      <div class="columns narrow-first">
        <Card title="Refusals by cause">
          {refusals.length === 0 ? (
            <p class="soft">No run was refused.</p>
          ) : (
            <Table head={['Cause', '', 'Runs#']}>
              {refusals.map(([refusal, count]) => (
                <tr key={refusal}>
                  <td class="unbroken">
                    <a href={href('runs', { refusal })}>{refusal}</a>
                  </td>
                  <td class="gauge">
                    <Meter share={count / (refusals[0]?.[1] ?? 1)} tone="warn" />
                  </td>
                  <td class="figure">{number(count)}</td>
                </tr>
              ))}
            </Table>
          )}
        </Card>
        <Card title="Models and digests">
          {models.length === 0 ? (
            <p class="soft">No run names a model.</p>
          ) : (
            <Table head={['Tag', 'Digest', 'Standing', 'Last run (UTC)', 'Runs#']}>
              {models.map(({ tag, digest, insteadOf, runs, lastRun, lastAt }) => (
                <tr key={`${tag} ${digest} ${insteadOf}`}>
                  <td>{insteadOf ? tag : <a href={href('runs', { model: tag, digest })}>{tag}</a>}</td>
                  <td>
                    <Hash of={digest} short />
                  </td>
                  <td>
                    {insteadOf ? (
                      <Mark tone="warn">
                        seen in place of <Hash of={insteadOf} short />
                      </Mark>
                    ) : (
                      'approved'
                    )}
                  </td>
                  <td class="unbroken">
                    <a href={href(`runs/${lastRun}`)}>{time(lastAt)}</a>
                  </td>
                  <td class="figure">{number(runs)}</td>
                </tr>
              ))}
            </Table>
          )}
          {moreModels}
        </Card>
      </div>
    </>
  );
}
