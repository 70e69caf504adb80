/** One row of the `runs` projection. The keys are its column names. Times are ISO 8601 in UTC. */
export interface RunRow {
  readonly run: string;
  readonly kind: string;
  readonly outcome: string;
  readonly started_at: string;
  readonly ended_at: string | null;
  /** The approved tag and digest, never what a daemon reported. */
  readonly model: string | null;
  readonly digest: string | null;
  readonly authorization_id: string | null;
  readonly approved_by: string | null;
  readonly refusal: string | null;
  /** A JSON object, in canonical form. */
  readonly labels: string;
}
