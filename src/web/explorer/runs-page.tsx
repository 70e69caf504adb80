import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { labelsOf, PAGE_SIZE, queryFrom } from '../run-query.ts';
import type { RunPage } from '../views.ts';
import { between, number, time } from './format.ts';
import { Awaited, Download, Hash, Labels, OutcomeBadge, RunLink, Table } from './parts.tsx';
import { href, type Route } from './route.ts';
import { RunFilters } from './run-filters.tsx';
import { useAnswer, useSession } from './source.ts';

/** `after` in the address lists the last row of each earlier page, which is what lets a reader page back. */
export function RunsPage({ query }: Pick<Route, 'query'>): JSX.Element {
  const { source, sound, verification } = useSession();
  const { before: _, ...filter } = queryFrom(query);
  const trail = query.after?.split('.') ?? [];
  const asked = queryFrom({ ...filter, before: trail.at(-1) });
  const answer = useAnswer(JSON.stringify(asked), () => source.runs(asked));
  const turnTo = (pages: readonly unknown[]): string => href('runs', { ...filter, after: pages.join('.') });

  const [picked, setPicked] = useState<readonly string[]>([]);
  const pick = (run: string): void =>
    setPicked(picked.includes(run) ? picked.filter((other) => other !== run) : [...picked.slice(-1), run]);
  const [a, b] = picked.toSorted();

  return (
    <div class="stack">
      <div class="title">
        <h1>Runs</h1>
        <div class="actions">
          <button type="button" disabled={!b} onClick={() => location.assign(href('compare', { a, b }))}>
            {b ? 'Compare these two' : `Tick ${a ? 'one more' : 'two'} to compare`}
          </button>
          <Download name="runs.csv" get={() => source.csv(filter)}>
            Download CSV
          </Download>
        </div>
      </div>
      <RunFilters filter={filter} />
      <Awaited answer={answer}>
        {({ rows, more }) =>
          rows.length === 0 ? (
            <p class="empty">{Object.keys(filter).length > 0 ? 'No run matches.' : 'There are no runs.'}</p>
          ) : (
            <section class="card list" aria-label="Runs">
              {!sound && (
                <p class="unproven">
                  <strong>Not proven.</strong> These rows come from the ledger's index
                  {verification.state === 'pending' ? ', which is still being verified.' : '.'}
                </p>
              )}
              <Table head={['', 'Run', 'Outcome', 'Kind', 'Model', 'Approved by', 'Started (UTC)', 'Took#']}>
                {rows.map((row) => (
                  <Row key={row.run} row={row} picked={picked.includes(row.run)} onPick={() => pick(row.run)} />
                ))}
              </Table>
              <nav class="pages" aria-label="Pages">
                <span class="soft">
                  Runs {number(trail.length * PAGE_SIZE + 1)} to {number(trail.length * PAGE_SIZE + rows.length)},
                  newest first{more && '; more follow'}
                  {sound &&
                    rows.some((row) => row.outcome === 'passed' && !row.proven) &&
                    '. A dashed outcome is not proven yet'}
                </span>
                {trail.length > 0 && (
                  <a class="button" href={turnTo(trail.slice(0, -1))}>
                    Newer
                  </a>
                )}
                {more && (
                  <a class="button" href={turnTo([...trail, rows.at(-1)?.seq])}>
                    Older
                  </a>
                )}
              </nav>
            </section>
          )
        }
      </Awaited>
    </div>
  );
}

function Row(props: { readonly row: RunPage['rows'][number]; readonly picked: boolean; onPick(): void }): JSX.Element {
  const { row } = props;
  const { sound } = useSession();
  return (
    <tr class={sound && row.proven ? 'proven' : undefined}>
      <td class="pick">
        <input type="checkbox" aria-label={`Compare ${row.run}`} checked={props.picked} onChange={props.onPick} />
      </td>
      <td>
        <RunLink run={row.run} /> <Labels labels={labelsOf(row)} />
      </td>
      <td class="unbroken">
        <OutcomeBadge outcome={row.outcome} /> <span class="soft small">{row.refusal}</span>
      </td>
      <td class="unbroken">{row.kind}</td>
      <td>
        {row.model ?? <span class="soft">none</span>}{' '}
        <span class="soft">{row.digest && <Hash of={row.digest} short />}</span>
      </td>
      <td class="approver">{row.approved_by ?? <span class="soft">nobody</span>}</td>
      <td class="unbroken">{time(row.started_at)}</td>
      <td class="figure">{row.ended_at ? between(row.started_at, row.ended_at) : <span class="soft">open</span>}</td>
    </tr>
  );
}
