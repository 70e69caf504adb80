import { Client, type ClientConfig } from 'pg';
import { parse, toClientConfig } from 'pg-connection-string';
import { messageOf, VouchlogError } from '../../errors.ts';

/** Where one ledger is. Only `location` may be shown or stored. */
export interface Address {
  readonly config: ClientConfig;
  readonly schema: string;
  /** Has no user or password, so that every role names one ledger alike. */
  readonly location: string;
}

// The server's own default follows the role's name, which would give a writer and an auditor different ledgers.
const DEFAULT_SCHEMA = 'public';

const FORM = 'postgres://USER:PASSWORD@HOST:PORT/DATABASE?schema=NAME';

/** Never quotes the URL: in a malformed one, any part may be a piece of the password. */
function malformed(): VouchlogError {
  return new VouchlogError(
    'invalid-input',
    `The ledger's PostgreSQL address is malformed. Expected ${FORM}, with no quotes around it, and any of "@/?#%" in the password percent-encoded.`,
  );
}

function configOf(url: string): ClientConfig & { schema?: string } {
  const afterHost = /^postgres(?:ql)?:\/\/[^/?#]*([^#]*)$/i.exec(url)?.[1];
  if (afterHost === undefined || afterHost.replace(/[?&](?:user|password)=[^&]*/g, '').includes('@')) throw malformed();
  try {
    // `sslmode` means what it means to psql.
    return toClientConfig(parse(url, { useLibpqCompat: !url.includes('uselibpqcompat=') }));
  } catch (error) {
    if (error instanceof TypeError || error instanceof URIError) throw malformed();
    throw new VouchlogError('invalid-input', `Cannot use the ledger's PostgreSQL address: ${messageOf(error)}`);
  }
}

export function addressOf(url: string): Address {
  const { schema: named, ...config } = configOf(url.trim());
  const schema = named ?? /search_path=([^\s,]+)/.exec(config.options ?? '')?.[1] ?? DEFAULT_SCHEMA;
  if (!/^(?!pg_)[a-z_][a-z0-9_]{0,62}$/.test(schema))
    throw new VouchlogError(
      'invalid-input',
      'A schema name must be 1 to 63 lowercase letters, digits or underscores, and start with neither a digit nor "pg_".',
    );
  // The client fills in what the URL leaves out from PGHOST, PGPORT and PGDATABASE.
  const { host, port, database = '' } = new Client(config);
  const name = host.startsWith('/') ? encodeURIComponent(host) : host.toLowerCase();
  const server = `${name.includes(':') ? `[${name}]` : name}:${port}`;
  return inSchema({ config, schema, location: `postgres://${server}/${encodeURI(database)}` }, schema);
}

/** The address of a schema in the same database. */
export function inSchema({ config, location }: Address, schema: string): Address {
  return {
    config,
    schema,
    location: `${location.split('?')[0]}${schema === DEFAULT_SCHEMA ? '' : `?schema=${schema}`}`,
  };
}
