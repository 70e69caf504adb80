import { type CallToolResult, Server, type Tool } from '@modelcontextprotocol/server';
import * as z from 'zod';
import manifest from '../../package.json' with { type: 'json' };
import { clickSchema } from './broker.ts';
import type { TaskHandle, View } from './handle.ts';

const noArguments = z.strictObject({});

const viewSchema = z.object({
  frame: z.object({
    id: z.string(),
    window: z.string(),
    instruction: z.string(),
    controls: z.array(
      z.object({
        id: z.string(),
        role: z.string().describe('An ARIA role. A row is followed by its cells'),
        name: z.string(),
        value: z.union([z.string(), z.boolean(), z.null()]).describe('Text, or whether it is selected or switched on'),
        enabled: z.boolean(),
      }),
    ),
  }),
  done: z.boolean().describe('No further click will be accepted'),
});

const jsonSchema = (schema: z.ZodObject): Tool['inputSchema'] => z.toJSONSchema(schema) as Tool['inputSchema'];

const tools: Tool[] = [
  {
    name: 'observe',
    description: 'Shows the window: its instruction and its controls.',
    inputSchema: jsonSchema(noArguments),
    outputSchema: jsonSchema(viewSchema),
    annotations: { readOnlyHint: true, openWorldHint: false },
  },
  {
    name: 'click',
    description: 'Clicks an enabled control of the current frame, and shows the window afterwards.',
    inputSchema: jsonSchema(clickSchema),
    outputSchema: jsonSchema(viewSchema.extend({ accepted: z.boolean(), message: z.string().optional() })),
    annotations: { destructiveHint: false, openWorldHint: false },
  },
];

function resultOf(view: View): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(view) }], structuredContent: { ...view } };
}

/** The SDK's low-level server: its high-level one answers a call with wrong arguments itself, out of the broker's sight. */
export function mcpServer(episode: Promise<TaskHandle>): Server {
  const instructions = 'Call observe, then follow the instruction in the frame by calling click until done is true.';
  const server = new Server(
    { name: 'vouchlog', version: manifest.version },
    { capabilities: { tools: {} }, instructions },
  );
  server.setRequestHandler('tools/list', () => ({ tools }));
  server.setRequestHandler('tools/call', async ({ params: { name, arguments: given = {} } }) => {
    const handle = await episode;
    if (name === 'click') return resultOf(await handle.click(given));
    if (name === 'observe' && noArguments.safeParse(given).success) return resultOf(await handle.observe());
    await handle.click({ name, arguments: given });
    return { isError: true, content: [{ type: 'text', text: 'The tools are observe, with no arguments, and click.' }] };
  });
  return server;
}
