export { type OracleVerdict, type TaskName, taskNames } from '../oracle/judge.ts';
export type { Claim } from '../oracle/model.ts';
export type { Control, Frame } from '../workload/frame.ts';
export type { Agent, ClickResult, TaskHandle, View } from './handle.ts';
export { type PlayOptions, playTask } from './play-task.ts';
export type { EpisodeResult } from './run-episode.ts';
export { runTask, type SuiteOptions } from './run-task.ts';
export { type ServeOptions, serveTask } from './serve-task.ts';
export type { SuiteSummary } from './suite-tally.ts';
