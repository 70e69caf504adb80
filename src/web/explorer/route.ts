import { useEffect, useState } from 'preact/hooks';

export interface Route {
  /** Such as `['runs', '01J…']`. */
  readonly path: readonly string[];
  readonly query: Readonly<Record<string, string>>;
}

export function href(path: string, query: Readonly<Record<string, string | undefined>> = {}): string {
  const search = new URLSearchParams(Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]));
  return `#/${path}${search.size > 0 ? `?${search}` : ''}`;
}

function currentRoute(): Route {
  const [path = '', ...search] = location.hash.slice(1).split('?');
  return { path: path.split('/').filter(Boolean), query: Object.fromEntries(new URLSearchParams(search.join('?'))) };
}

/** The route lives in the fragment, which works for a file as it does for a server. */
export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}
