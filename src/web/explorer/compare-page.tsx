import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { RunView } from '../views.ts';
import { plural, time } from './format.ts';
import { headline } from './headline.ts';
import { Awaited, Card, Hash, Labels, Mark, OutcomeBadge, RunLink } from './parts.tsx';
import { href } from './route.ts';
import { useAnswer, useSession } from './source.ts';
import { useWindow } from './use-window.tsx';

type Pair = readonly [RunView, RunView];

export function ComparePage({ a, b }: { readonly a: string; readonly b: string }): JSX.Element {
  const recent = useAnswer('recent', (source) => source.runs({}));
  const submit = (event: JSX.TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    location.assign(href('compare', { a: String(form.get('a')).trim(), b: String(form.get('b')).trim() }));
  };
  const field = (name: string, label: string, run: string): JSX.Element => (
    <label class="grow">
      {label}
      <input
        key={run}
        name={name}
        defaultValue={run}
        list="recent"
        placeholder="A run id, its start, or latest"
        required
      />
    </label>
  );
  return (
    <div class="stack">
      <h1>Compare two runs</h1>
      <form class="filters" onSubmit={submit}>
        {field('a', 'First run', a)}
        {field('b', 'Second run', b)}
        <button type="submit">Compare</button>
        <datalist id="recent">
          {recent &&
            'value' in recent &&
            recent.value.rows.map(({ run, kind, started_at }) => (
              <option key={run} value={run} label={`${kind}, ${time(started_at)}`} />
            ))}
        </datalist>
      </form>
      {a && b ? (
        <Comparison a={a} b={b} />
      ) : (
        <p class="empty">
          Name two runs, or tick two in <a href={href('runs')}>the list</a>.
        </p>
      )}
    </div>
  );
}

function Comparison({ a, b }: { readonly a: string; readonly b: string }): JSX.Element {
  const answer = useAnswer(`${a} ${b}`, (source) => Promise.all([source.run(a), source.run(b)]));
  return (
    <Awaited answer={answer}>
      {(pair) => (
        <>
          <Results pair={pair} />
          <Controls pair={pair} />
        </>
      )}
    </Awaited>
  );
}

function Results({ pair }: { readonly pair: Pair }): JSX.Element {
  const { sound } = useSession();
  const row = (name: string, cell: (receipt: RunView['receipt']) => JSX.Element | string): JSX.Element => {
    const [first, second] = pair.map(({ receipt }) => (
      <td key={receipt.run} class={sound && receipt.final ? 'proven' : undefined}>
        {cell(receipt)}
      </td>
    ));
    return (
      <tr>
        <th scope="row">{name}</th>
        {first}
        {second}
      </tr>
    );
  };
  return (
    <Card title="Results">
      <table class="beside">
        <tbody>
          {row('Run', ({ run }) => (
            <RunLink run={run} />
          ))}
          {row('Outcome', ({ outcome }) => (
            <OutcomeBadge outcome={outcome} />
          ))}
          {row('In words', (receipt) => headline(receipt)[0])}
          {row('Started (UTC)', ({ startedAt }) => time(startedAt))}
          {row('Labels', ({ labels }) => (Object.keys(labels).length > 0 ? <Labels labels={labels} /> : 'none'))}
          {row('Last digest seen', ({ model }) => {
            const seen = model.after ?? model.before;
            return seen ? <Hash of={seen.digest} short /> : 'none';
          })}
          {row('Binding', ({ binding }) => (binding ? <Hash of={binding} short /> : 'none'))}
        </tbody>
      </table>
    </Card>
  );
}

function Controls({ pair }: { readonly pair: Pair }): JSX.Element {
  const rows = useMemo(() => {
    const [first, second] = [new Map(pair[0].controls), new Map(pair[1].controls)];
    const fields = [...new Set([...first.keys(), ...second.keys()])];
    return fields.map((field) => ({ field, before: first.get(field), after: second.get(field) }));
  }, [pair]);
  const changed = rows.filter(({ before, after }) => before !== after);
  const same = rows.filter(({ before, after }) => before === after);
  const [shownChanged, moreChanged] = useWindow(changed, 100);
  const [shownSame, moreSame] = useWindow(same, 40);
  const table = (shown: typeof rows): JSX.Element => (
    <table class="beside">
      <tbody>
        {shown.map(({ field, before, after }) => (
          <tr key={field} class={before === after ? undefined : 'changed'}>
            <th scope="row">{before === after ? field : <Mark tone="warn">{field}</Mark>}</th>
            <td>{before === undefined ? <em class="soft">absent</em> : <code>{before}</code>}</td>
            <td>{after === undefined ? <em class="soft">absent</em> : <code>{after}</code>}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
  return (
    <>
      <Card title="Changed controls" aside={plural(changed.length, 'control')}>
        {changed.length > 0 ? table(shownChanged) : <p>None: both runs recorded the same controls.</p>}
        {moreChanged}
      </Card>
      <Card title="Unchanged controls" aside={plural(same.length, 'control')}>
        {table(shownSame)}
        {moreSame}
      </Card>
    </>
  );
}
