export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString()} ${count === 1 ? one : many}`;
}

/** `rateLimit` as a label says it. */
export function humanise(key: string): string {
  const words = key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const spelt = words.replace(/\b(url|http|sql|json|xml|html|soap|api|oidc|ca|id|cors|vpc)\b/g, (each) =>
    each.toUpperCase(),
  );
  return spelt.charAt(0).toUpperCase() + spelt.slice(1);
}
