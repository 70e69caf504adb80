import type { TaskName, Transcript } from '../oracle/judge.ts';
import { type Workload, workload } from '../workload/workload.ts';
import type { Policy } from './policies.ts';

/** Plays an episode in memory and records nothing, as for a baseline. It stops at a click that cannot be made. */
export function rehearse(
  task: TaskName,
  seed: string,
  policy: Policy,
  maxSteps: number,
  firstScene: Workload = workload,
): Transcript {
  let scene = firstScene(task, seed);
  const frames = [scene];
  const clicks: Transcript['clicks'][number][] = [];
  while (!scene.terminal && clicks.length < maxSteps) {
    const choice = policy(scene.frame);
    const next = choice && scene.click(choice.control);
    if (!next) break;
    clicks.push({ control: choice.control, claim: choice.claim ?? null });
    frames.push(next);
    scene = next;
  }
  return { task, seed, frames, clicks };
}
