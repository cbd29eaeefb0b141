// Posts through the proxy that the environment names, which Node's own fetch ignores.

const LOOPBACK = /^((.+\.)?localhost\.?|127(\.\d+){3}|\[::1\])$/;

export interface Post {
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
}

/** Like curl, this takes a proxy that is given without a scheme. */
const withScheme = (proxy = ''): string => (proxy === '' || proxy.includes('://') ? proxy : `http://${proxy}`);

/** Returns the answer's head. Its body is dropped when the signal is aborted. */
export async function post(
  url: string,
  request: Post,
  env: NodeJS.ProcessEnv,
): Promise<{ status: number; retryAfter: string | null }> {
  const httpProxy = withScheme(env.http_proxy || env.HTTP_PROXY);
  const httpsProxy = withScheme(env.https_proxy || env.HTTPS_PROXY);
  // A redirect is not followed, as it could lead the event and the token to anyone.
  const options = { ...request, method: 'POST', redirect: 'manual' } as const;
  if (!(httpProxy || httpsProxy) || LOOPBACK.test(new URL(url).hostname)) {
    const { status, headers } = await fetch(url, options);
    return { status, retryAfter: headers.get('retry-after') };
  }
  const undici = await import('undici');
  const noProxy = env.no_proxy || env.NO_PROXY || '';
  // Many proxies open tunnels only to port 443, so plain HTTP is not sent through one.
  const dispatcher = new undici.EnvHttpProxyAgent({ httpProxy, httpsProxy, noProxy, proxyTunnel: false });
  try {
    const { status, headers } = await undici.fetch(url, { ...options, dispatcher });
    return { status, retryAfter: headers.get('retry-after') };
  } finally {
    await dispatcher.destroy();
  }
}
