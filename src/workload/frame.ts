export interface Control {
  /** Positional: `c1` is the first control of its frame. */
  readonly id: string;
  /** An ARIA role. */
  readonly role: string;
  readonly name: string;
  /** Text, or whether the control is selected or switched on. */
  readonly value: string | boolean | null;
  /** Whether it can be clicked now. */
  readonly enabled: boolean;
}

/** All that an agent sees. */
export interface Frame {
  readonly id: string;
  readonly window: string;
  readonly instruction: string;
  readonly controls: readonly Control[];
}
