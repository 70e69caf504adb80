import { type Command, InvalidArgumentError, Option } from 'commander';
import { VouchlogError } from '../../errors.ts';
import { taskNames } from '../../oracle/judge.ts';
import { approvesModel } from '../../run/authorization.ts';
import { parseAuthorization } from '../../run/parse-authorization.ts';
import { jsonOption, repeated, wholeNumber, withExamples } from '../options.ts';
import { inline, note, printJson } from '../output.ts';

interface Flags {
  readonly by: string;
  readonly expires?: string;
  readonly days: number;
  readonly model?: string;
  readonly digest?: string;
  readonly threads?: number;
  readonly contextTokens: number;
  readonly outputTokens: number;
  readonly totalSeconds: number;
  readonly requestSeconds: number;
  readonly maxRequests: number;
  readonly maxRetries: number;
  readonly include?: readonly string[];
  readonly exclude?: readonly string[];
  readonly images?: boolean;
  readonly retain: string;
  readonly instructions?: string;
  readonly task?: readonly string[];
  readonly maxSteps: number;
}

const DAY_MS = 24 * 60 * 60 * 1000;
const MAX_DAYS = 36_500;

export function define(command: Command): void {
  command
    .requiredOption('--by <name>', 'who approves')
    .option('--model <tag>', 'the explicit name:tag')
    .option('--digest <hex>', 'its full SHA-256, from a source that you trust')
    .option('--threads <n>', 'CPU threads, 1 to 8', wholeNumber)
    .addOption(
      new Option('--expires <time>', 'such as 2030-01-01T00:00:00Z; a bare date is 00:00 UTC').conflicts('days'),
    )
    .option('--days <n>', 'expire this many days from now', days, 30)
    .option('--include <glob>', 'files that may be sent; may be repeated (default: "src/**")', repeated)
    .option('--exclude <glob>', 'files that may not; may be repeated', repeated)
    .option('--images', 'allow PNG and JPEG images')
    .addOption(new Option('--retain <what>', 'what the ledger keeps').choices(['hashes', 'content']).default('hashes'))
    .option('--instructions <text>', 'what to review for; stored in the ledger for good')
    .option('--context-tokens <n>', 'the context of one request', wholeNumber, 8192)
    .option('--output-tokens <n>', 'the longest reply', wholeNumber, 1024)
    .option('--total-seconds <n>', 'the deadline of a run', wholeNumber, 86_400)
    .option('--request-seconds <n>', 'the deadline of one request', wholeNumber, 600)
    .option('--max-requests <n>', 'attempts in a run, retries included', wholeNumber, 512)
    .option('--max-retries <n>', 'retries of one request', wholeNumber, 2)
    .option('--task <name>', `a UI task that may be run (${taskNames.join(', ')}); may be repeated`, tasks)
    .option('--max-steps <n>', 'clicks in one episode', wholeNumber, 8)
    .addOption(jsonOption());
  withExamples(
    command,
    'vouchlog authorize --model qwen3:4b --digest "$DIGEST" --threads 4 --by release-engineering > auth.json',
    'vouchlog authorize --task end-task --task settings --by qa --days 7 > tasks.json',
  ).action(async (flags: Flags) => {
    const parsed = parseAuthorization(documentOf(flags));
    if (!parsed.valid) throw new VouchlogError('invalid-input', parsed.refusal.message);
    const { document, id } = parsed;
    if (Date.parse(document.expiresAt) <= Date.now()) note(`Warning: ${document.expiresAt} is in the past.`);
    await printJson(document);
    const files = approvesModel(document) ? `, for the files ${document.disclosure.include.join(', ')}` : '';
    note(inline(`Authorization ${id}, until ${document.expiresAt}${files}`));
  });
}

function tasks(text: string, earlier?: readonly string[]): string[] {
  if (!taskNames.some((name) => name === text))
    throw new InvalidArgumentError(`The tasks are ${taskNames.join(', ')}.`);
  return repeated(text, earlier);
}

function days(text: string): number {
  const count = wholeNumber(text);
  if (count > MAX_DAYS) throw new InvalidArgumentError(`Expected at most ${MAX_DAYS}.`);
  return count;
}

function documentOf(flags: Flags): object {
  const { model: tag, digest, threads, contextTokens, outputTokens, include = ['src/**'], exclude, retain } = flags;
  const { totalSeconds, requestSeconds, maxRequests, maxRetries } = flags;
  const approval = {
    schema: 'vouchlog/authorization@1',
    approvedBy: flags.by,
    expiresAt:
      flags.expires?.replace(/^\d{4}-\d\d-\d\d$/, '$&T00:00:00Z') ??
      `${new Date(Date.now() + flags.days * DAY_MS).toISOString().slice(0, 19)}Z`,
    task: flags.task && { names: flags.task, maxSteps: flags.maxSteps },
  };
  const missing = (['model', 'digest', 'threads'] as const).filter((name) => flags[name] === undefined);
  if (flags.task && missing.length === 3) return approval;
  if (missing.length > 0) {
    const names = missing.map((name) => `--${name}`).join(', ');
    throw new VouchlogError('invalid-input', `Missing ${names}. "vouchlog models" lists tags with their full digests.`);
  }
  return {
    ...approval,
    model: { tag, digest },
    execution: { schema: 'projectbuddy/ollama-execution@1', modelDigest: digest, mode: 'cpu-only', threads },
    budget: { contextTokens, outputTokens },
    lifecycle: { totalSeconds, requestSeconds, maxRequests, maxRetries },
    disclosure: { include, exclude, images: flags.images ?? false, retain },
    instructions: flags.instructions,
  };
}
