// The example project's user needs a password, and none is in git. This generates one, once, and stores it in .env.
import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';

const VARIABLE = 'STEPGATE_SECRET_USERS_RAJ';
const kept = existsSync('.env') ? readFileSync('.env', 'utf8') : '';

if (!process.env[VARIABLE] && !kept.includes(`${VARIABLE}=`)) {
  const line = `${VARIABLE}=${randomBytes(12).toString('base64url')}\n`;
  appendFileSync('.env', /[^\n]$/.test(kept) ? `\n${line}` : line, { mode: 0o600 });
}
console.error(`Where a URL asks for a login, the user is raj, and the password is ${VARIABLE} in .env.`);
