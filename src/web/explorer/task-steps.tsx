import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { FrameView } from '../task/frame-view.tsx';
import type { OneRun, StepView } from '../views.ts';
import { Card, Fact, Mark } from './parts.tsx';

function Judged({
  holds,
  yes,
  no,
}: {
  readonly holds: boolean;
  readonly yes: string;
  readonly no: string;
}): JSX.Element {
  return <Mark tone={holds ? 'good' : 'bad'}>{holds ? yes : no}</Mark>;
}

/** All steps are drawn, and the screen shows one at a time: paper needs them all. */
export function TaskSteps({ view: { steps, receipt } }: OneRun): JSX.Element {
  const [current, setCurrent] = useState(0);
  const { oracle } = receipt;
  const onKeyDown = (event: JSX.TargetedKeyboardEvent<HTMLElement>): void => {
    const next = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: steps.length - 1 }[event.key];
    if (next === undefined || !steps[next]) return;
    event.preventDefault();
    setCurrent(next);
    (event.currentTarget.children[next] as HTMLElement).focus();
  };
  return (
    <Card title="Step by step" aside="Each frame as the agent saw it, with its click outlined">
      {oracle && (
        <dl class="facts">
          <Fact name="Workload">
            <Judged holds={oracle.workloadValid} yes="valid" no="faulty" />
          </Fact>
          <Fact name="Claims">
            {oracle.stateCorrect === null ? (
              'none made'
            ) : (
              <Judged holds={oracle.stateCorrect} yes="all right" no="not all right" />
            )}
          </Fact>
          <Fact name="Clicks">
            {steps.some(({ click }) => click) ? (
              <Judged holds={oracle.actionsCorrect} yes="all right" no="not all right" />
            ) : (
              'none made'
            )}
          </Fact>
          <Fact name="Task">
            <Judged holds={oracle.taskCompleted} yes="completed" no="not completed" />
          </Fact>
        </dl>
      )}
      <div class="tabs" role="tablist" aria-label="Frames" onKeyDown={onKeyDown}>
        {steps.map(({ frame, click, verdict }, index) => (
          <button
            key={frame.id}
            type="button"
            role="tab"
            aria-selected={index === current}
            tabIndex={index === current ? 0 : -1}
            onClick={() => setCurrent(index)}
          >
            {verdict ? (
              <Judged
                holds={verdict.actionCorrect && verdict.stateCorrect !== false}
                yes={`Step ${index + 1}`}
                no={`Step ${index + 1}`}
              />
            ) : click ? (
              `Step ${index + 1}`
            ) : (
              'Last frame'
            )}
          </button>
        ))}
      </div>
      {steps.map((step, index) => (
        <div key={step.frame.id} class={index === current ? 'step' : 'step print-only'} role="tabpanel">
          <FrameView frame={step.frame} marked={step.click?.control} />
          <Judgement step={step} position={`Frame ${index + 1} of ${steps.length}`} />
        </div>
      ))}
    </Card>
  );
}

function Judgement({ step, position }: { readonly step: StepView; readonly position: string }): JSX.Element {
  const { frame, click, verdict } = step;
  const clicked = frame.controls.find(({ id }) => id === click?.control);
  const claims = Object.entries(click?.claim ?? {}).map(([name, value]) => `${name}: ${value}`);
  return (
    <div>
      <h3>{position}</h3>
      {click ? (
        <dl class="judgement">
          <Fact name="The agent clicked">
            {clicked?.name} <span class="soft">({clicked?.role})</span>
          </Fact>
          {verdict && (
            <Fact name="The oracle on the click">
              <Judged holds={verdict.actionCorrect} yes="nearer the goal" no="no nearer the goal" />
            </Fact>
          )}
          <Fact name="The agent claimed">{claims.join('\n') || <span class="soft">nothing</span>}</Fact>
          {verdict && verdict.stateCorrect !== null && (
            <Fact name="The oracle on the claim">
              <Judged holds={verdict.stateCorrect} yes="true of this frame" no="not true of this frame" />
            </Fact>
          )}
        </dl>
      ) : (
        <p class="soft">No click was accepted on this frame.</p>
      )}
    </div>
  );
}
