import { drawsFor } from './draws.ts';
import { endTask } from './end-task.ts';
import { fileConflict } from './file-conflict.ts';
import { type Scene, sceneOf } from './screen.ts';
import { settings } from './settings.ts';
import { threshold } from './threshold.ts';

const tasks = { threshold, 'file-conflict': fileConflict, 'end-task': endTask, settings };

/** Gives the first scene of an episode, as docs/task-spec.md defines it. */
export type Workload = (task: keyof typeof tasks, seed: string) => Scene;

export const workload: Workload = (task, seed) => sceneOf(tasks[task](drawsFor(task, seed)));
