import type { Claim } from '../oracle/model.ts';
import { sha256 } from '../proof/sha256.ts';
import type { Frame } from '../workload/frame.ts';
import type { Agent } from './handle.ts';
import { referencePolicy } from './reference-policy.ts';

/** Chooses a click from one frame, or leaves. */
export type Policy = (frame: Frame) => { readonly control: string; readonly claim?: Claim } | undefined;

export const policies = {
  reference: referencePolicy,
  idle: () => undefined,
  // Its dice are the frame ids, so its runs repeat although it never sees the seed.
  random({ id, controls }) {
    const enabled = controls.filter((control) => control.enabled);
    const chosen = enabled[Number.parseInt(sha256(`random\n${id}`).slice(0, 12), 16) % enabled.length];
    return chosen && { control: chosen.id };
  },
} satisfies Record<string, Policy>;

export function agentOf(policy: Policy): Agent {
  return async ({ observe, click }) => {
    for (let view = await observe(); !view.done; ) {
      const choice = policy(view.frame);
      if (!choice) return;
      view = await click({ frame: view.frame.id, ...choice });
    }
  };
}
