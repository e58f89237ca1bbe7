import { expect, test } from 'vitest';

/** `open` gives `{ secrets, set(name, value) }`. */
export function secretsContract(open) {
  test('gives a value as it was stored', async () => {
    const { secrets, set } = open();
    await set('db/pass-word', ' p#a$s"s é= ');
    expect(await secrets.read({ secret: 'db/pass-word' })).toBe(' p#a$s"s é= ');
  });

  test('says where a missing secret belongs, and finds it once it is there', async () => {
    const { secrets, set } = open();
    const where = expect.stringMatching(/STEPGATE_SECRET_API_KEY|demo\/prod\/api\/key/);
    await expect(secrets.read({ secret: 'api/key' })).rejects.toMatchObject({ name: 'Secret.Missing', message: where });
    await set('api/key', 'k');
    expect(await secrets.read({ secret: 'api/key' })).toBe('k');
  });
}
