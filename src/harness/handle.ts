import type { Frame } from '../workload/frame.ts';

export interface View {
  readonly frame: Frame;
  /** No further click will be accepted. It says nothing of success. */
  readonly done: boolean;
}

export interface ClickResult extends View {
  readonly accepted: boolean;
  /** Why a click was not accepted: one fixed sentence for each cause. */
  readonly message?: string;
}

/** All that an agent, the MCP server or the page is given. The seed and the oracle cannot be reached through it. */
export interface TaskHandle {
  observe(): Promise<View>;
  /** Takes `{frame, control, claim?}`. Anything else is recorded as malformed. */
  click(action: unknown): Promise<ClickResult>;
}

/** Plays one episode. The agent has left when the promise settles. */
export type Agent = (handle: TaskHandle) => Promise<void>;
