// The routes that only look. They send no prompt, so they leave no run unless they are refused.
import * as z from 'zod';
import type { ModelEntry } from '../ollama/daemon.ts';
import { sameName } from '../ollama/model-name.ts';
import { only, sift, text } from './allow-list.ts';
import type { Client } from './client.ts';
import type { Context } from './context.ts';
import { JsonDocument } from './json-document.ts';
import { Refused } from './refused.ts';

const PATIENCE_MS = 30_000;
const patience = (): AbortSignal => AbortSignal.timeout(PATIENCE_MS);

const showRequest = only({ model: text, name: text }).pipe(z.transform(({ model, name }) => model || name || ''));

export async function version({ daemon }: Context): Promise<object> {
  return { version: await daemon.version(patience()) };
}

export async function tags(context: Context): Promise<object> {
  return { models: (await installed(context)).map(({ raw }) => raw) };
}

export async function running(context: Context): Promise<object> {
  return { models: (await approvedAmong(context, await context.daemon.resident(patience()))).map(({ raw }) => raw) };
}

export async function show(context: Context, client: Client): Promise<object> {
  const { kept: name } = sift(showRequest, new JsonDocument(await client.body(), 'The request').value);
  const { tag } = await installedAs(context, name);
  return (await context.daemon.show(tag, patience())).raw;
}

export async function openAiModels(context: Context): Promise<object> {
  return { object: 'list', data: (await installed(context)).map(describe) };
}

export async function openAiModel(context: Context, name: string): Promise<object> {
  return describe(await installedAs(context, name));
}

function describe({ tag, modifiedAt }: ModelEntry): object {
  return { id: tag, object: 'model', created: Math.floor(Date.parse(modifiedAt) / 1000), owned_by: 'library' };
}

async function installed(context: Context): Promise<ModelEntry[]> {
  const entries = await context.daemon.models(patience());
  return approvedAmong(
    context,
    entries.filter(({ remote }) => !remote),
  );
}

async function installedAs(context: Context, name: string): Promise<ModelEntry> {
  const { tag } = context.approvals.for(name).document.model;
  const entry = (await installed(context)).find((model) => sameName(model.tag, tag));
  if (entry) return entry;
  const message = `The daemon has no ${tag} at the approved digest, or its approval has expired or been revoked.`;
  throw new Refused('model-not-approved', message);
}

/** Those that have an approved tag and digest, under an approval that still holds. */
async function approvedAmong<Model extends { tag: string; digest: string }>(
  { ledger, approvals }: Context,
  models: readonly Model[],
): Promise<Model[]> {
  const { revocations } = (await ledger.view()).control;
  const approved = approvals.all
    .filter(({ id, document }) => !revocations.has(id) && Date.now() < Date.parse(document.expiresAt))
    .map(({ document }) => document.model);
  return models.filter((model) =>
    approved.some(({ tag, digest }) => sameName(tag, model.tag) && digest === model.digest),
  );
}
