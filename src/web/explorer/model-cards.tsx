import type { JSX } from 'preact';
import type { SeenModel } from '../../run/run-state.ts';
import type { OneRun } from '../views.ts';
import { number, time } from './format.ts';
import { Card, Fact, Hash, Mark, Table } from './parts.tsx';

export function Identity({ view: { receipt } }: OneRun): JSX.Element {
  const { approved, before, after, weights } = receipt.model;
  const row = (name: string, model: SeenModel | null, standing?: JSX.Element): JSX.Element => (
    <tr>
      <th scope="row">{name}</th>
      <td>
        {model ? model.tag : <span class="soft">No model was observed</span>}
        <div>{model && <Hash of={model.digest} />}</div>
      </td>
      <td class="figure">{model && standing}</td>
    </tr>
  );
  const observed = (name: string, model: SeenModel | null): JSX.Element => {
    const same = model?.digest === approved?.digest && model?.tag.toLowerCase() === approved?.tag.toLowerCase();
    return row(name, model, same ? <Mark tone="good">same</Mark> : <Mark tone="bad">differs</Mark>);
  };
  const onDisk = {
    verified: 'Weights on disk hashed, and the same',
    mismatch: <Mark tone="bad">Weights on disk differ</Mark>,
    'not-checked': 'Weights on disk not hashed',
  };
  return (
    <Card title="Model identity" aside={onDisk[weights]}>
      <table>
        <tbody>
          {row('Approved', approved)}
          {observed('Seen before', before)}
          {observed('Seen after', after)}
        </tbody>
      </table>
    </Card>
  );
}

export function Execution({ view: { receipt, attempts, authorization } }: OneRun): JSX.Element {
  const { policy, residency } = receipt.execution;
  const budget = authorization && 'budget' in authorization ? authorization.budget : null;
  const sent = attempts.at(-1)?.started.options;
  const unobserved = <span class="soft">not observed</span>;
  const resident = { cpu: 'on the CPU', gpu: <Mark tone="warn">on the GPU</Mark>, 'not-observed': unobserved };
  const rows = [
    ['Processor', policy?.mode, 'num_gpu', resident[residency]],
    ['Threads', policy?.threads, 'num_thread', unobserved],
    ['Context', budget && `${number(budget.contextTokens)} tokens`, 'num_ctx', unobserved],
    ['Output', budget && `${number(budget.outputTokens)} tokens`, 'num_predict', unobserved],
  ] as const;
  return (
    <Card title="Execution" aside="Enforcement and exclusivity are not attested">
      <Table head={['', 'Approved', 'Requested', 'Observed']}>
        {rows.map(([name, approved, option, observed]) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td>{approved}</td>
            <td>{sent ? <code>{`${option} ${sent[option]}`}</code> : <span class="soft">not sent</span>}</td>
            <td>{observed}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}

export function Approval({ view: { receipt, authorization, revocation } }: OneRun): JSX.Element {
  if (!authorization || !receipt.authorization) {
    return (
      <Card title="Authorization">
        <p>No valid authorization covers this run.</p>
      </Card>
    );
  }
  const granted = 'model' in authorization ? authorization : null;
  const { include = [], exclude = [], images, retain } = granted?.disclosure ?? {};
  return (
    <Card title="Authorization">
      {revocation && (
        <p class="notice warn">
          Revoked on {time(revocation.time)} UTC by {revocation.by}: {revocation.reason}
        </p>
      )}
      <dl class="pairs">
        <Fact name="Id">
          <Hash of={receipt.authorization.id} />
        </Fact>
        <Fact name="Approved by">{authorization.approvedBy}</Fact>
        <Fact name="Expires">{time(new Date(authorization.expiresAt).toISOString())} UTC</Fact>
        {granted && (
          <Fact name="May see">
            {include.join(', ') || 'no files'}
            {exclude.length > 0 && `, except ${exclude.join(', ')}`}; {images ? 'images too' : 'no images'}
          </Fact>
        )}
        {granted && <Fact name="Retains">{retain === 'content' ? 'content, until erased' : 'hashes only'}</Fact>}
        {granted?.instructions && <Fact name="Instructions">{granted.instructions}</Fact>}
        {authorization.task && (
          <Fact name="Tasks">
            {authorization.task.names.join(', ')}; up to {authorization.task.maxSteps} steps
          </Fact>
        )}
        {receipt.binding && (
          <Fact name="Binding">
            <Hash of={receipt.binding} />
          </Fact>
        )}
      </dl>
    </Card>
  );
}
