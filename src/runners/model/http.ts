/** Following a redirect would hand the key to another host, and being ready to makes `fetch` copy every request. */
export const post: typeof fetch = (url, init) => fetch(url, { ...init, redirect: "error", window: null });
