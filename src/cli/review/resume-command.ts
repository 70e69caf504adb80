/** The command line that continues `run`: the user's own, ready to paste. */
export function resumeCommand([name = '', ...args]: readonly string[], run: string, ledger: string): string {
  const kept = args.filter((arg, index) => !/^--resume(?:=|$)/.test(arg) && args[index - 1] !== '--resume');
  // The ledger's own spelling of its URL has no password, which must not reach a CI log.
  const safe = kept.map((arg) => arg.replace(/^(--ledger=)?postgres(?:ql)?:\/\/.*/, (_, flag = '') => flag + ledger));
  return ['vouchlog', name, '--resume', run, ...safe].map(quoted).join(' ');
}

function quoted(arg: string): string {
  if (/^[\w@%+=:,./-]+$/.test(arg)) return arg;
  return process.platform === 'win32' ? `"${arg}"` : `'${arg.replaceAll("'", "'\\''")}'`;
}
